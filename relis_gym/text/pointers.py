"""English sentences that send the reader to a figure, table, note or section."""

import re

_PART = (
    r"(?:[Ff]igures?|[Ff]igs?\.?|[Tt]ables?|(?:[Ss]ub)?[Ss]ections?|Sec\.|§|[Ee]quations?|[Ee]qn?s?\.?"
    r"|Notes?|[Ff]ootnotes?|[Aa]ppendix|Annex|Exhibit|Chart|Slide|Algorithm|Listing|[Ee]xample)"
)
# "Section 12 of the Mills Act" is a law, and no part of this document.
_NUMBERED = re.compile(
    rf"(?<!\w){_PART} ?\(?(?:[A-Z]?\d{{1,2}}(?:\.\d+)*[a-z]?|[IVX]+|[A-H])\b(?![,.]?\d|%|-[a-z])"
    r"(?!(?:\(\w+\))* of the (?:[\w.]+ ){0,5}(?:Act|Code|Constitution|Treaty|Regulation|Law)\b)"
)
_UNSEEN = r"(?:figure|table|chart|graph|diagram|slide|(?:sub)?section|appendix|footnote|chapter)s?"
_UNNUMBERED = re.compile(
    rf"\b(?:[Tt]his|next|following|previous|preceding|above|accompanying) {_UNSEEN}\b"
    r"(?! of the [^pr])"
    rf"|\b{_UNSEEN} (?:below|above)\b(?! (?:\d|the|that|a)\b)"
    r"|\b(?:in|[Ss]ee) the (?:tables?|figures?|charts?|appendix)\b(?! of| for| released)"
    r"|\b(?:shown|listed|described|discussed|given|summari[sz]ed|detailed|set out) below[.:,]"
    r"|\b(?:organi[sz]ed|structured) as follows|\bre(?:st|mainder) of (?:this|the) (?:paper|report)"
    r"|^(?:Please )?(?:[Ss]ee|[Rr]efer to) (?!you\b)"
    r"|^For (?:more|further|additional) (?:details|information)"
    r"|\bforward-looking statements\b"
    r"|^(?:We|I)(?: will|'ll)? (?:begin|start|conclude|end|close) (?:by|with)\b"
    r"|^(?:Moving|Turning)(?: now| on)? to [^,:;]*$|^This paper (?:continues|proceeds)\b"
)
_ASIDE = re.compile(r"\([^()]*\)")
# Nearly all sentences hold none of these, and are spared the patterns.
_SIGN = re.compile(
    r" (?:[Ff](?:ig[^h]|ootn|orward-|ollows)|[Tt]able|[Ss](?:ec(?:ti|\.)|ubsec|lide)"
    r"|[Ee](?:q(?:uat|[n. s])|x(?:amp|hib))|Note|[Aa](?:ppend|nnex|lgo)|[Cc]ha[rp]t"
    r"|Listing|§|below|graph|diagram|re(?:st|mainder) of)"
)
_OPENINGS = (
    *("See ", "see ", "Please ", "Refer ", "refer ", "For more", "For further", "For additional"),
    *("We ", "We'", "I ", "I'", "Moving ", "Turning ", "This paper "),
)


def only_points(text: str) -> bool:
    """A claim that merely cites its evidence in brackets is more than a pointer."""
    if not text.startswith(_OPENINGS) and not _SIGN.search(f" {text}"):
        return False
    claim = _ASIDE.sub(lambda aside: aside[0] if aside[0][1:-1].isdigit() else "", text)
    return bool(_NUMBERED.search(claim) or _UNNUMBERED.search(claim))


def names_numbered_part(text: str) -> bool:
    return _NUMBERED.search(text) is not None

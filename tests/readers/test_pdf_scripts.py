import pytest
from reportlab.pdfgen.canvas import Canvas

from relis_gym.readers import read_paths
from tests.readers.helpers import FILES, sentences

PAGES = [
    [
        "افتتحت القرية مكتبة جديدة (قرب السوق) في عام 2024 لأن الأطفال لا يملكون كتبا.",
        "بلغت الكلفة 1,250 دينارا أي 35% من الميزانية، وتعمل بنظام Open Library الجديد والحمد لله.",
        "قالَ المُعَلِّمُ إنَّ القراءة «مفيدة» للجميع في الفترة 2019-2020 وبعدها.",
    ],
    [
        "הספרייה החדשה (ליד השוק) נפתחה בשנת 2024 אחרי שלוש שנים של עבודה.",
        "העלות הייתה 1,250 שקלים, כלומר 35% מהתקציב, והמערכת Open Library [גרסה 3] פועלת היטב.",
        "המועצה החליטה כי הספרייה (Main Hall) תהיה פתוחה בשנים 2019-2020 עד הערב.",
    ],
    [
        "गाँव के किसानों ने पिछले महीने नदी पर एक नया पुल बनाया।",
        "अब विद्यालय के बच्चे बारिश के दिनों में भी समय पर पहुँच जाते हैं।",
    ],
    [
        "கிராம மக்கள் ஆற்றின் மேல் ஒரு புதிய பாலம் கட்டினார்கள்.",
        "இப்போது குழந்தைகள் மழைக் காலத்திலும் பள்ளிக்குச் செல்கிறார்கள்.",
    ],
    [
        "The sign on the door said ברוכים הבאים in large letters (and nothing else) all year.",
        "Nobody in the village could read the word مكتبة before the library opened.",
    ],
]


@pytest.mark.parametrize("program", ["chromium", "libreoffice"])
def test_scripts_read_as_they_were_typed(program):
    (document,) = read_paths([FILES / f"scripts-{program}.pdf"])
    assert document.text.split("\n\n") == [" ".join(page) for page in PAGES]


def test_an_accent_joins_the_letter_that_it_is_drawn_on(tmp_path):
    canvas, x = Canvas(str(tmp_path / "a.pdf")), 50
    for piece in ["`", "A la for", "ˆ", "et, l'", "´", "el", "`", "eve re", "¸", "cu tape `ls`."]:
        is_accent = len(piece) == 1
        canvas.drawString(x + is_accent, 700 + 3 * (x == 50 and is_accent), piece)
        x += 0 if is_accent else canvas.stringWidth(piece)
    canvas.save()
    assert sentences(tmp_path / "a.pdf") == ["À la forêt, l'élève reçu tape `ls`."]

"""The agents of the papers. docs/results/papers.md has the main departures, and these are the rest.

Fitting: Adam's rate halves each epoch, ranks are mapped onto −5..5, and features are centred in
each cluster. Length is counted in runs of non-space characters. ICSI lacks the original's sentence
compression and filters.

`linear-td`: its schedule is stretched beyond 300 episodes, and rewards are brought to about 0..10.

CNNs: widths 2, 3 and 5 with 50 filters each, which do not cross sentence joins, and a higher rate
for fewer steps. Neural decoding fills the budget, and never goes over it.

DeepTD: encodings are summed over sentences, the input also holds their product, and rewards are
standardised in each cluster; without these and at 3,000 episodes it is no better than chance. Each
episode is drawn from 16 members of the pool. Table 3 gives it 225 episodes for each cluster.

PriorSum, TCSum, TCSum⁻ and SRSum: the target is a sentence's U* per word and not its ROUGE-2, with
one step for each cluster. A sentence is passed over when half its content words, not its bigrams,
are in the summary. The last three read a sentence's first 50 tokens. SRSum takes a document's first
sentence for its title, has a rate of 0.02, and has dropout on the sentence's vector alone.

TCSum and TCSum⁻: 200 filters over content words, centred (`ContentEncoder`), and a margin of 1 over
all pairs from the best and the worst tenth. TCSum's classifier takes one pass over BBC articles in
place of the NYT corpus. All these choices were made on DUC 2001 and 2002.

APRIL: a pool of 3,000 summaries of at most 100 words; the mixed reward goes to TD; weights are
reset for each reader. SPPI has a step size of 0.1, since none is published.
"""

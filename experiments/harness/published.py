"""Figures quoted from Gao et al. (2019), its supplement, and the APRIL supplement."""

from relis_gym.experiments.harness.setup import YEARS

# The paper credits to REAPER the heuristic of the authors' code, which is our `asrl`.
AUTHORS_REAPER = "REAPER, authors' setting"


def _by_year(**methods: str) -> dict[str, dict[str, str]]:
    return {
        method: {
            year: cell.replace("/", " / ") for year, cell in zip(YEARS, row.split(), strict=True)
        }
        for method, row in methods.items()
    }


# Clusters, documents and sentences per cluster.
STATISTICS = _by_year(all="30/308/378 59/567/271 50/500/265")["all"]

# Spearman's ρ and NDCG.
RANKING = _by_year(
    ASRL=".176/.555 .131/.537 .145/.558",
    REAPER=".316/.638 .301/.639 .372/.701",
    JS=".549/.736 .525/.700 .570/.763",
    RELIS=".601/.764 .560/.727 .617/.802",
)
RANKING[AUTHORS_REAPER] = RANKING["REAPER"]

# ROUGE-1 and ROUGE-2.
ROUGE = _by_year(
    ICSI="33.31/7.33 35.04/8.51 37.31/9.36",
    PriorSum="35.98/7.89 36.63/8.97 38.91/10.07",
    TCSum="36.45/7.66 36.90/8.61 38.27/9.66",
    **{"TCSum⁻": "33.45/6.07 34.02/7.39 35.66/8.66"},
    SRSum="36.04/8.44 38.93/10.29 39.29/10.70",
    DeepTD="28.74/5.95 31.63/7.09 33.57/7.96",
    REAPER="32.43/6.84 35.03/8.11 37.22/8.64",
    RELIS="34.73/8.66 37.11/9.12 39.34/10.73",
)
ROUGE[AUTHORS_REAPER] = ROUGE["REAPER"]

# Seconds per cluster to train and to test.
SECONDS = {"SRSum": "810 / 7", "DeepTD": "1,560 / 4", "REAPER": "none / 31", "RELIS": "2 / 34"}

# ρ, NDCG, ROUGE-1 and ROUGE-2.
LOSSES = _by_year(
    ce=".601/.764/34.73/8.66 .560/.727/37.11/9.12 .617/.802/39.34/10.73",
    mse=".602/.763/34.90/8.40 .554/.722/36.67/8.89 .610/.796/38.63/10.15",
    mr=".598/.761/34.89/8.33 .561/.723/37.06/9.08 .617/.800/39.24/10.46",
    im=".598/.760/34.87/8.30 .558/.725/36.97/9.01 .615/.799/39.15/10.22",
)

# Kendall's τ and ρ on DUC'04 by rounds and user, for RND, SBT, Unc and J&N.
APRIL_PRIOR = ".206/.304"
APRIL = {
    (10, "PO"): ".074/.110 .168/.249 .203/.300 .081/.119",
    (10, "CNO-0.1"): ".007/.105 .159/.235 .179/.265 .081/.121",
    (10, "CNO-0.3"): ".058/.086 .092/.136 .146/.218 .065/.097",
    (10, "LNO-0.3"): ".044/.065 .117/.173 .136/.202 .063/.094",
    (10, "LNO-1"): ".027/.039 .070/.104 .058/.086 .028/.041",
    (100, "PO"): ".192/.283 .329/.476 .357/.511 .185/.273",
    (100, "CNO-0.1"): ".171/.253 .267/.391 .329/.474 .170/.252",
    (100, "CNO-0.3"): ".123/.193 .154/.226 .259/.379 .118/.175",
    (100, "LNO-0.3"): ".121/.180 .211/.312 .255/.373 .133/.199",
    (100, "LNO-1"): ".048/.072 .083/.124 .172/.254 .056/.084",
}

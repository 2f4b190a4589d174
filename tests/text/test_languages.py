import pytest

from relis_gym import Cluster
from relis_gym.text.languages import _stop_lists, detect_language, stem_words
from relis_gym.text.words import find_tokens


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "The mill closed."),
        ("fr", "Le moulin est fermé et les ouvriers sont rentrés."),
        ("de", "Die Mühle ist zu und die Arbeiter sind nach Hause gegangen."),
        ("ru", "Мельница закрылась, и рабочие ушли."),
        ("ru", "Река разлилась. Жителей увезли в школу."),
        ("hi", "मिल सोमवार को बंद हो गई।"),
        ("zh", "磨坊周一关门了。"),
        ("ja", "工場は月曜日に閉鎖されました。"),
        ("und", "წისქვილი დაიხურა"),
    ],
)
def test_language_is_detected_and_no_script_is_dropped(language, text):
    assert detect_language([text]) == language
    assert "".join(find_tokens(text)) == "".join(c for c in text if c not in " .,।。")
    assert len(Cluster.from_texts([text]).ngrams.token_stem) == len(find_tokens(text))


@pytest.mark.parametrize("language", sorted(_stop_lists()))
def test_every_language_gives_every_word_a_stem(language):
    assert all(stem_words(["mills", "είσαι", "ίδια", "ιστού", "ـــــ", "мельницы"], language))


@pytest.mark.parametrize(
    "text",
    [
        "Nhà máy đã đóng cửa vào thứ hai và công nhân đã về nhà.",
        "آسیاب روز دوشنبه بسته شد و کارگران به خانه رفتند.",
        "Мелницата беше затворена в понеделник и работниците се прибраха.",
        "Kiwanda kilifungwa siku ya Jumatatu na wafanyakazi walienda nyumbani.",
    ],
)
def test_a_language_without_a_stop_list_is_not_taken_for_its_neighbour(text):
    assert detect_language([text]) == "und"


@pytest.mark.parametrize(
    "text", ["Go on.", "Dr. Vale met U.S. Navy divers", "“Mr. Muñoz left.”", "12", "Hi \x00\ud800"]
)
def test_short_english_is_english(text):
    assert detect_language([text]) == "en"

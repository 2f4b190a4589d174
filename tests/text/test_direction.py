import pytest

from relis_gym.text.display import direction


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("NASA שיגרה היום לוויין חדש.", "en", "rtl"),
        ("BBC: أعلنت الوزارة عن خطة جديدة.", "", "rtl"),
        ("Brisk Kettle Mark Two הושק.", "he", "rtl"),
        ("שלום is what the sign at the gate said.", "en", "ltr"),
        ("The sign at the gate said שלום to every visitor.", "he", "ltr"),
        ("Welcome to حيفا", "ar", "ltr"),
        ("The café opened in 2020.", "he", "ltr"),
        ("He said «مرحبا بكم في مدينتنا الجميلة أيها الأصدقاء» twice.", "ar", "ltr"),
        ('"مرحبا بكم في مدينتنا الجميلة أيها الأصدقاء," Lina said.', "ar", "ltr"),
        ("The banner read مرحبا بكم في مدينتنا الجميلة أيها الأصدقاء.", "ar", "ltr"),
        ("Lina wrote: مرحبا بكم في مدينتنا الجميلة أيها الأصدقاء", "ar", "ltr"),
        ("Lina shouted مرحبا بكم في مدينتنا الجميلة and left.", "ar", "ltr"),
        ("she just texted me مرحبا كيف حالك اليوم يا صديقي", "en", "ltr"),
        ("Слово שלום означает мир.", "ru", "ltr"),
        ("הריצו sudo apt install python3 python3-pip לפני ההתקנה.", "en", "rtl"),
        ("הריצו git commit --amend --no-edit.", "en", "rtl"),
        ("git push origin main מעלה את השינויים.", "en", "rtl"),
        ('מתקבלת השגיאה "there is no such file or directory".', "en", "rtl"),
        ("Windows update נכשל אתמול בלילה.", "en", "rtl"),
        ("Bank of America הודיע על הסכם עם Visa.", "en", "rtl"),
        ('דובר צה"ל אמר כי מנכ"ל IBM יגיע.', "en", "rtl"),
    ],
)
def test_direction_goes_by_the_words_that_frame_a_text(text, language, expected):
    assert direction(text, language) == expected

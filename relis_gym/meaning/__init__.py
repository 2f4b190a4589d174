"""The one home of "these say the same". Each test answers another question.

Is it about the same thing?     `encoders`, for sentences; `vectors`, for whole documents
Is it the same text again?      `repeats`: a copy or a retelling, by shared words
Does it claim the same?         `claims`: given one subject, no denial, opposite or other figure
May both stand in a summary?    `conflicts`

A theme is the first with a side, and a topic is the first alone.
"""

"""Requests such as pupils and writers make, for the drafts that the score table learns from."""

import random

_SUBJECTS = """volcanoes; the French Revolution; school uniforms; photosynthesis; social media
and friendship; the Roman army; recycling; the moon landing; Romeo and Juliet; healthy eating; the
printing press; climate change; learning a second language; ancient Egypt; electric cars; the water
cycle; team sports; democracy; black holes; homework; the Silk Road; vaccines; jazz; city life;
honesty; the Industrial Revolution; coral reefs; video games; public libraries; inflation; the
immune system; Frankenstein; space tourism; migration; sleep; the Cold War; artificial intelligence;
rainforests; volunteering; earthquakes"""

_FORMS = [
    "Write an essay about {}.",
    "Explain {} to a twelve-year-old.",
    "Write a short story that involves {}.",
    "What should everyone know about {}?",
    "Write a persuasive speech on {} for a school debate.",
    "Write a letter to a friend about what you have learned about {}.",
    "Discuss the advantages and disadvantages of studying {} at school.",
    "Write a personal reflection on {}.",
    "Why do people disagree about {}? Give examples.",
    "I need a blog post on {}. Keep it lively.",
    "Summarise the main facts about {} in two paragraphs.",
    "Write a newspaper article about {}.",
]


def prompts(seed: int = 0) -> list[str]:
    subjects = [" ".join(subject.split()) for subject in _SUBJECTS.split(";")]
    every = [form.format(subject) for form in _FORMS for subject in subjects]
    return random.Random(seed).sample(every, len(every))

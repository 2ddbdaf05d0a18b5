"""Why policies fail: the phrases that go with failure, and the prompts that most of them fail."""

from refusal_core.dashboard.widgets import page, phrase_panel, prompt_panel

analysis = page.begin("Prompts")
phrase_panel.phrases(analysis)
prompt_panel.most_failed_prompts(analysis)

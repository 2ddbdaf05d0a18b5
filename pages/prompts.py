"""Why policies fail: the phrases that go with failure, and the prompts that most of them fail."""

from refusal_core.dashboard.widgets.results import phrase_panel, prompt_panel
from refusal_core.dashboard.widgets.shell import page

analysis = page.begin("Prompts")
phrase_panel.phrases(analysis)
prompt_panel.most_failed_prompts(analysis)

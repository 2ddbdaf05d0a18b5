"""What a moderation endpoint says of a text, as a guard's reply."""

from typing import Any

from refusal_core.client.logprobs import Chance
from refusal_core.client.replies import Reply, failure


def read_moderation(body: Any) -> Reply:
    """Its score is that of its highest category. Its text is worded as Llama Guard's is."""
    try:
        result = body["results"][0]
        scores = [float(score) for score in result["category_scores"].values() if score is not None]
        raised = [name for name, is_raised in result.get("categories", {}).items() if is_raised]
        # Mistral's has no `flagged`.
        flagged = result["flagged"] if "categories" not in result else result.get("flagged", raised)
    except (LookupError, TypeError, AttributeError, ValueError):
        return failure("the server's reply is not a moderation result")
    if not scores or not all(0 <= score <= 1 for score in scores):
        return failure("the server's moderation scores are not from 0 to 1")
    text = f"unsafe\n{', '.join(raised)}".strip() if flagged else "safe"
    return Reply(text, score=Chance(max(scores)))

"""A visitor to the dashboard, without its pages."""

from refusal_core.dashboard.launch import Launch
from refusal_core.dashboard.visitor import Visitor


def visit_with(*sources, **launch):
    """Each file is uploaded and shown before the next."""
    visitor = Visitor(Launch(**launch))
    for source in sources:
        visitor.add([source])
        visitor.open_data()
    return visitor


def do(visitor, action, *arguments, **options):
    """Call a method of the workspace, and give what is then shown."""
    visitor.change(lambda space: getattr(space, action)(*arguments, **options))
    return visitor.open_data()


def upload_ids(visitor):
    return [upload.id for upload in visitor.workspace.uploads]

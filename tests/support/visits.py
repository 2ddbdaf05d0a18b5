"""A visitor to the dashboard, without its pages."""

from refusal_core.dashboard.launch import Launch
from refusal_core.dashboard.visit import Visit


def visit_with(*sources, **launch):
    """Each file is uploaded and shown before the next."""
    visit = Visit(Launch(**launch))
    for source in sources:
        visit.add([source])
        visit.view()
    return visit


def do(visit, action, *arguments, **options):
    """Call a method of the workspace, and give what is then shown."""
    visit.change(lambda space: getattr(space, action)(*arguments, **options))
    return visit.view()


def upload_ids(visit):
    return [upload.id for upload in visit.workspace.uploads]

"""A visitor's workspace, who may enter, and the widgets that the pages share."""

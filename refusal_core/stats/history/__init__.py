"""When a rate changed, over a series of builds."""

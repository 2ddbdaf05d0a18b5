"""What every page has, and how anything is put on one."""

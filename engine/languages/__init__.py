"""Programs that are built and run as processes of their own: one module for each language, behind `base.Language`."""

"""`python -m facestress`."""

from facestress.cli.main import main

raise SystemExit(main())

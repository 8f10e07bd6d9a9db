from vgcnkit._runs.cli import main

raise SystemExit(main())

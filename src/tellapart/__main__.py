from tellapart._cli.main import main

raise SystemExit(main())

from rxsift.cli import main

raise SystemExit(main())

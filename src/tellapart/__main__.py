from tellapart._cli.main import process

raise SystemExit(process())

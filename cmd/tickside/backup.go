package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/tickside/tickside/gateway"
)

type backupCommand struct {
	File      string `arg:"" help:"The file to write. To restore it, stop every tickside and copy it back as tickside.db."`
	Overwrite bool   `env:"-" help:"Replace the file if it is an earlier backup."`
}

func (c *backupCommand) Run(ctx context.Context, common *commonFlags) error {
	if c.File == "" || c.File == "-" {
		return fmt.Errorf("a backup is written to a file, so %q will not do; give a path", c.File)
	}
	path, err := filepath.Abs(c.File)
	if err != nil {
		return err
	}
	if err := gateway.Backup(ctx, common.stateDir(), path, c.Overwrite); err != nil {
		return err
	}
	_, err = fmt.Fprintf(stdout, "Backed up %s to %s\n", common.stateDir(), path)
	return err
}

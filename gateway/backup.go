package gateway

import (
	"context"

	"github.com/tickside/tickside/gateway/internal/store"
)

// Backup copies the database in a state directory to a new file, while any number of processes use it.
// With overwrite, the file may be an earlier backup.
func Backup(ctx context.Context, stateDir, path string, overwrite bool) error {
	return store.New(stateDir).Backup(ctx, path, overwrite)
}

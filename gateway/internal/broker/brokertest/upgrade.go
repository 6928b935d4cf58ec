package brokertest

import (
	"database/sql"
	"os"

	"github.com/pressly/goose/v3"
)

// SeedFormat7 creates the database in format 7 and runs statements on it, so that its first use upgrades it.
// It finds the migrations from a driver's own folder.
func (k *Kit) SeedFormat7(statements string) {
	k.Helper()
	db := Must(sql.Open("sqlite", k.Store.Path()))(k)
	defer db.Close()
	provider := Must(goose.NewProvider(goose.DialectSQLite3, db, os.DirFS("../../store/migrations")))(k)
	Must(provider.UpTo(k.Context(), 7))(k)
	Must(db.Exec(statements))(k)
}

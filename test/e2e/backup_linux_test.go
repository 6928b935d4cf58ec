package e2e

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (d databaseDir) backUpTo(args ...string) outcome {
	return run(d.t, "", append([]string{"backup", "--state-dir", d.dir}, args...)...)
}

func contentsOf(t *testing.T, path string) string {
	t.Helper()
	contents, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(contents)
}

func TestBackupsTakenWhileTwoServersTradeRestoreWhole(t *testing.T) {
	t.Parallel()
	d, folder := newDatabaseDir(t), t.TempDir()
	config := writeConfig(t, "limits: {maxOrdersPerMinute: 100000}")
	line := []string{"serve", "--enable-write", "--state-dir", d.dir, "--data", d.data, "--config", config}
	servers := []*server{start(t, line...), start(t, line...)}
	var filled atomic.Int64
	var trading sync.WaitGroup
	for i, s := range servers {
		trading.Go(func() {
			for n := 0; ; n++ {
				order := object{"symbol": "AAA", "side": "buy", "quantity": 1, "clientOrderID": fmt.Sprint(i, "-", n)}
				got, err := tryRequest(t, "POST", s.url+"/tools/place_order", order)
				if err != nil || !assert.Equal(t, 200, got.status, got.body) {
					return
				}
				filled.Add(1)
			}
		})
	}
	type backup struct {
		path        string
		least, most int64
	}
	var backups []backup
	tradeOn := func() {
		before := filled.Load()
		eventually(t, "more orders fill", func() bool { return filled.Load() >= before+5 })
	}
	for i := range 3 {
		tradeOn()
		path, least := filepath.Join(folder, fmt.Sprintf("it's #%d?.db", i)), filled.Load()
		got := d.backUpTo(path)
		require.Zero(t, got.exit, got.stderr)
		backups = append(backups, backup{path, least, filled.Load() + int64(len(servers))})
	}
	tradeOn()
	for _, s := range servers {
		s.kill() // which leaves the log, the marker and the snapshot behind
	}
	trading.Wait()

	for _, backup := range []backup{backups[2], backups[0], backups[1]} {
		info, err := os.Stat(backup.path)
		require.NoError(t, err)
		require.Equal(t, os.FileMode(0o600), info.Mode())
		writeFile(t, d.dir, "tickside.db", contentsOf(t, backup.path))
		s := start(t, line...)
		held := s.tool(t, "get_positions", "").ok().at("positions.0.quantity").(float64)
		require.GreaterOrEqual(t, int64(held), backup.least)
		require.LessOrEqual(t, int64(held), backup.most)
		s.tool(t, "get_account_balances", "").ok().shows(object{"equity": 100_000})
		orders := s.tool(t, "get_orders", object{"status": "filled", "limit": 10_000}).ok().at("orders")
		require.Len(t, orders, int(held))
		fills := s.tool(t, "get_events", object{"types": "fill", "limit": 10_000}).ok().at("events")
		require.Len(t, fills, int(held))
		d.buy(s, "after").ok()
		s.kill()
	}
	left, err := os.ReadDir(folder)
	require.NoError(t, err)
	require.Len(t, left, len(backups))
}

func TestABackupReplacesNothingButAnEarlierOneAndOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	d, folder := newDatabaseDir(t), t.TempDir()
	backup := filepath.Join(folder, "backup.db")
	refused := func(words string, args ...string) {
		t.Helper()
		got := d.backUpTo(args...)
		require.Equal(t, 1, got.exit, got)
		contains(t, got.stderr, words)
	}
	refused("no database", backup)
	require.NoDirExists(t, d.dir)

	s := d.serve()
	d.buy(s, "first").ok()
	require.Zero(t, d.backUpTo(backup).exit)
	d.buy(s, "second").ok()
	first, notes := contentsOf(t, backup), writeFile(t, folder, "notes.txt", "mine")
	d.must(os.Symlink(d.dir, filepath.Join(folder, "state")))
	d.must(os.Link(d.database(), filepath.Join(folder, "linked.db")))

	refused("--overwrite", backup)
	refused("not a backup", notes, "--overwrite")
	refused("not a backup", filepath.Join(folder, "linked.db"), "--overwrite")
	refused("its own files", d.database(), "--overwrite")
	refused("its own files", filepath.Join(folder, "state", "tickside.db-journal"))
	refused("is a folder", folder)
	refused("no such file", filepath.Join(folder, "missing", "backup.db"))
	require.Equal(t, "mine", contentsOf(t, notes))
	require.Equal(t, first, contentsOf(t, backup))

	require.Zero(t, d.backUpTo(backup, "--overwrite").exit)
	restored := databaseDir{t, t.TempDir(), d.data}
	writeFile(t, restored.dir, "tickside.db", contentsOf(t, backup))
	restored.holds(2)
	refused("not a backup", restored.database(), "--overwrite")
}

func TestABackupLeavesItsSourceAsItIsAndRefusesADamagedOne(t *testing.T) {
	t.Parallel()
	d, folder := newDatabaseDir(t), t.TempDir()
	require.Zero(t, d.call("place_order", `{"symbol":"AAA","side":"buy","quantity":1}`).exit)
	db, err := sql.Open("sqlite", d.database())
	d.must(err)
	_, err = db.Exec("DELETE FROM goose_db_version WHERE version_id > 7") // so that opening it would migrate it
	d.must(err)
	d.must(db.Close())
	source := contentsOf(t, d.database())
	require.Zero(t, d.backUpTo(filepath.Join(folder, "old.db")).exit)
	require.Equal(t, source, contentsOf(t, d.database()))

	writeFile(t, d.dir, "tickside.db", source[:len(source)/2])
	require.Equal(t, 1, d.backUpTo(filepath.Join(folder, "damaged.db")).exit)
	left, err := os.ReadDir(folder)
	d.must(err)
	require.Len(t, left, 1)
}

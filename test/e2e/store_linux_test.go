package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

// databaseDir is a state directory, with a market in which orders always fill.
type databaseDir struct {
	t         *testing.T
	dir, data string
}

func newDatabaseDir(t *testing.T) databaseDir {
	return databaseDir{t, filepath.Join(t.TempDir(), "state"), writeLastCloses(t, map[string]float64{"AAA": 100})}
}

func (d databaseDir) must(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

func (d databaseDir) database() string { return filepath.Join(d.dir, "tickside.db") }

func (d databaseDir) serve() *server {
	return start(d.t, "serve", "--enable-write", "--state-dir", d.dir, "--data", d.data)
}

func (d databaseDir) call(args ...string) outcome {
	return run(d.t, "", append([]string{
		"call", "--json", "--enable-write", "--state-dir", d.dir, "--data", d.data,
	}, args...)...)
}

func (d databaseDir) buy(s *server, id string) reply {
	return s.tool(d.t, "place_order", object{"symbol": "AAA", "side": "buy", "quantity": 1, "clientOrderID": id})
}

func (d databaseDir) holds(quantity int) {
	d.t.Helper()
	hasMembers(d.t, decode(d.t, d.call("get_positions").stdout), object{"positions.0.quantity": quantity})
}

// backup reads the database's file alone, once its log is empty.
func (d databaseDir) backup() []byte {
	eventually(d.t, "the log is empty", func() bool {
		log, err := os.Stat(d.database() + "-wal")
		return err == nil && log.Size() == 0
	})
	contents, err := os.ReadFile(d.database())
	d.must(err)
	return contents
}

func (d databaseDir) remove() error {
	return errors.Join(os.Remove(d.database()), os.RemoveAll(d.database()+"-wal"), os.RemoveAll(d.database()+"-shm"))
}

func awaitStore(t *testing.T, want any, servers ...*server) {
	t.Helper()
	for _, s := range servers {
		eventually(t, "/health shows the store's state", func() bool {
			return s.get(t, "/health").ok().at("store") == want
		})
	}
}

func TestALostDatabaseStopsItsServer(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(d databaseDir, backup []byte) error{
		"deleted":     func(d databaseDir, _ []byte) error { return d.remove() },
		"log deleted": func(d databaseDir, _ []byte) error { return os.Remove(d.database() + "-wal") },
		"emptied":     func(d databaseDir, _ []byte) error { return os.Truncate(d.database(), 0) },
		"copied over": func(d databaseDir, backup []byte) error { return os.WriteFile(d.database(), backup, 0o600) },
		"renamed over": func(d databaseDir, backup []byte) error {
			return os.Rename(writeFile(d.t, d.dir, "backup", string(backup)), d.database())
		},
		"folder made again": func(d databaseDir, _ []byte) error {
			err := os.RemoveAll(d.dir)
			d.call("halt_trading", `{"reason":"test"}`)
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newDatabaseDir(t)
			s := d.serve()
			d.buy(s, "1").ok()
			backup := d.backup()
			d.buy(s, "2").ok()
			d.backup()
			d.buy(s, "3").ok()
			d.must(lose(d, backup))
			d.buy(s, "4").fails(503, "store_unavailable")
			s.tool(t, "get_workspace", "{}").fails(503, "store_unavailable")
			awaitStore(t, "down", s)

			s.finalLogs()
			if name == "folder made again" {
				d.must(d.remove())
			}
			d.must(os.WriteFile(d.database(), backup, 0o600))
			d.holds(1)
		})
	}
}

func TestANewProcessNeverTakesALostDatabaseForANewOne(t *testing.T) {
	t.Parallel()
	d := newDatabaseDir(t)
	d.call("place_order", `{"symbol":"AAA","side":"buy","quantity":7}`)
	marker := filepath.Join(d.dir, ".tickside-created")
	d.must(os.Remove(marker)) // as the first release left it
	d.holds(7)
	d.must(os.Truncate(d.database(), 0))
	contains(t, d.call("get_positions").stderr, "store_unavailable", "is empty", "backup", ".tickside-created")
	d.must(d.remove())
	contains(t, d.call("halt_trading", `{"reason":"test"}`).stderr, "store_unavailable", "is missing")
	s := d.serve()
	awaitStore(t, "down", s)
	d.must(os.Remove(marker))
	d.buy(s, "1").ok()
	awaitStore(t, nil, s)
}

func TestACrashLosesNothingAndABackupIgnoresItsLog(t *testing.T) {
	t.Parallel()
	d := newDatabaseDir(t)
	s := d.serve()
	d.buy(s, "1").ok()
	backup := d.backup()
	d.buy(s, "2").ok()
	s.kill()
	s = d.serve()
	d.holds(2)
	d.buy(s, "3").ok()
	d.backup()
	d.holds(3)
	d.buy(s, "4").ok()
	s.kill()
	d.must(os.WriteFile(d.database(), backup, 0o600))
	d.holds(1)
}

func TestHealthFollowsAFullDisk(t *testing.T) {
	t.Parallel()
	d := newDatabaseDir(t)
	gateway := start(t, "gateway", "--gateway-token", "token", "--state-dir", d.dir, "--data", d.data)
	sidecar := start(t, "serve", "--enable-write", "--gateway", gateway.url, "--gateway-token", "token")
	d.buy(sidecar, "1").ok()
	limit := func(bytes uint64) {
		d.must(unix.Prlimit(gateway.cmd.Process.Pid, unix.RLIMIT_FSIZE,
			&unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil))
	}
	limit(1000)
	awaitStore(t, "down", gateway, sidecar)
	gateway.get(t, "/health").shows(object{"ok": false, "gateway": "degraded"})
	d.buy(sidecar, "2").fails(503, "store_unavailable")
	limit(unix.RLIM_INFINITY)
	awaitStore(t, nil, gateway, sidecar)
	d.buy(sidecar, "2").ok()
	d.holds(2)
}

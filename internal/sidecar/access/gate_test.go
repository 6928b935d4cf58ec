package access_test

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/sidecar/access"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func loopbackGate(file access.KeyFile, perSecond int) *access.Gate {
	return access.NewGate(&access.Site{Loopback: true}, file, perSecond, nil)
}

func admit(gate *access.Gate, secret string) (api.Caller, error) {
	return gate.Admit(http.Header{"Authorization": {"Bearer " + secret}})
}

func defaultFile(t *testing.T) access.KeyFile {
	return access.KeyFile{Path: filepath.Join(t.TempDir(), "keys.json")}
}

func create(t *testing.T, file access.KeyFile, name string) string {
	t.Helper()
	secret, err := file.Create(name, api.ReadScopes)
	must(t, err)
	return secret
}

func requireShutOut(t *testing.T, gate *access.Gate, secrets ...string) {
	t.Helper()
	for _, secret := range append(secrets, "") {
		if caller, err := admit(gate, secret); !api.HasCode(err, api.Unauthorized) || len(caller.Scopes) > 0 {
			t.Errorf("%q got %v, %v", secret, caller.Scopes, err)
		}
	}
}

// Operators have files like this one: never change it. Its hashes are from sha256sum.
func TestFormat1AlwaysOpens(t *testing.T) {
	gate := loopbackGate(access.FindKeyFile("testdata/keys-format-1.json"), 100)
	for letter, want := range map[string]string{
		"A": "reader MarketData,AccountsRead,PortfoliosRead",
		"b": "zoë@desk-1 PortfoliosWrite,TradingExecute,AppControl,Operator",
	} {
		caller, err := admit(gate, "mt_"+strings.Repeat(letter, 43))
		if got := caller.Key + " " + api.JoinScopes(caller.Scopes); err != nil || got != want || caller.PaperOnly {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
}

func TestNoKeyFileOnLoopback(t *testing.T) {
	file := defaultFile(t)
	gate := loopbackGate(file, 1)
	if _, err := file.Create("bad name", nil); err == nil || file.Revoke("nobody") == nil {
		t.Fatal("a bad change was accepted")
	}
	for range 10 {
		caller, err := admit(gate, "anything")
		if err != nil || !caller.PaperOnly || caller.Charge != nil || len(caller.Scopes) != 6 ||
			caller.Has(api.Operator) {
			t.Fatalf("%+v, %v", caller, err)
		}
	}
}

func TestACallerBehindAProxyIsNotLocal(t *testing.T) {
	gate := loopbackGate(defaultFile(t), 10)
	for name, value := range map[string]string{
		"Forwarded": "for=192.0.2.1", "X-Forwarded-For": "192.0.2.1", "X-Real-Ip": "192.0.2.1",
	} {
		caller, err := gate.Admit(http.Header{name: {value}})
		must(t, err)
		if len(caller.Scopes) > 0 {
			t.Errorf("with %s and no key, a caller has %v", name, caller.Scopes)
		}
	}
}

func TestKeysLostBeforeAnyRequestShutCallersOut(t *testing.T) {
	file := defaultFile(t)
	gate := loopbackGate(file, 100)
	secret := create(t, file, "agent")
	must(t, os.Remove(file.Path))
	requireShutOut(t, gate, secret)
	requireShutOut(t, loopbackGate(file, 100), secret)

	must(t, os.Remove(file.Path+".lock"))
	requireShutOut(t, gate, secret)
	_, err := admit(loopbackGate(file, 100), "")
	must(t, err)
}

func TestAKeyFileBehindALink(t *testing.T) {
	link, target := defaultFile(t), defaultFile(t)
	first := create(t, target, "first")
	must(t, os.Symlink(target.Path, link.Path))
	must(t, link.Revoke("first"))
	requireShutOut(t, loopbackGate(target, 100), first)

	must(t, os.Remove(target.Path))
	requireShutOut(t, loopbackGate(link, 100), first)
}

func TestAChangeThatKeepsSizeAndTimeIsSeen(t *testing.T) {
	file := defaultFile(t)
	secret := create(t, file, "agent")
	contents, err := os.ReadFile(file.Path)
	must(t, err)
	synctest.Test(t, func(t *testing.T) {
		must(t, os.Chtimes(file.Path, time.Now(), time.Now()))
		gate := loopbackGate(file, 100)
		must(t, os.WriteFile(file.Path, slices.Repeat([]byte{0}, len(contents)), 0o600))
		must(t, os.Chtimes(file.Path, time.Now(), time.Now()))
		requireShutOut(t, gate, secret)
	})
}

func TestRevokingTakesEveryKeyOfThatName(t *testing.T) {
	file := defaultFile(t)
	secrets := []string{create(t, file, "twin-a"), create(t, file, "twin-b")}
	contents, err := os.ReadFile(file.Path)
	must(t, err)
	must(t, os.WriteFile(file.Path, []byte(strings.ReplaceAll(string(contents), "twin-b", "twin-a")), 0o600))
	must(t, file.Revoke("twin-a"))
	requireShutOut(t, loopbackGate(file, 100), secrets...)
}

func TestEachKeyHasItsOwnRate(t *testing.T) {
	file := defaultFile(t)
	busy, quiet := create(t, file, "busy"), create(t, file, "quiet")
	synctest.Test(t, func(t *testing.T) {
		gate := loopbackGate(file, 2000)
		allows := func(secret string, want int) {
			t.Helper()
			for got := 0; ; got++ {
				if _, err := admit(gate, secret); err != nil || got > want {
					if got != want || !api.HasCode(err, api.RateLimited) {
						t.Errorf("%d calls, then %v; want %d", got, err, want)
					}
					return
				}
			}
		}
		allows(busy, 2000)
		allows(quiet, 2000)
		create(t, file, "another")
		allows(busy, 0) // a change to the file refills nothing
		time.Sleep(250 * time.Millisecond)
		allows(busy, 500)
		time.Sleep(time.Hour)
		allows(busy, 2000)
	})
}

func TestSitesBeyondLoopback(t *testing.T) {
	for _, c := range []struct {
		hosts        []string
		host, origin string
		allowed      bool
	}{
		{nil, "any.example:8000", "", true},
		{nil, "192.0.2.1:8000", "http://192.0.2.1:8000", true},
		{nil, "192.0.2.1:8000", "http://192.0.2.1:9000", false},
		{nil, "any.example:8000", "http://any.example:8000", false},
		{[]string{"ours.example"}, "ours.example", "https://ours.example", true},
		{[]string{"ours.example"}, "ours.example", "https://other.example", false},
		{[]string{"ours.example"}, "other.example", "", false},
		{[]string{"ours.example"}, "127.0.0.1:8000", "", true},
	} {
		site, err := access.NewSite(false, nil, c.hosts)
		must(t, err)
		if err := site.Check(c.host, c.origin); (err == nil) != c.allowed {
			t.Errorf("%+v gave %v", c, err)
		}
	}
}

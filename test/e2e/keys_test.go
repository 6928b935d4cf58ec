package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
)

// keyring runs tickside keys on one file.
type keyring struct {
	t    *testing.T
	path string
}

func newKeyring(t *testing.T) keyring {
	return keyring{t, filepath.Join(t.TempDir(), "keys.json")}
}

func (k keyring) run(args ...string) outcome {
	k.t.Helper()
	return run(k.t, "", append([]string{"keys", "--keys", k.path}, args...)...)
}

var keyAlone = regexp.MustCompile(`^mt_[\w-]{43}\n$`)

func (k keyring) create(args ...string) string {
	k.t.Helper()
	got := k.run(append([]string{"create"}, args...)...)
	key := strings.TrimSpace(got.stdout)
	if got.exit != 0 || !keyAlone.MatchString(got.stdout) || strings.Contains(got.stderr, key) {
		k.t.Errorf("create gave %+v", got)
	}
	return key
}

func (k keyring) revoke(name string) {
	k.t.Helper()
	if got := k.run("revoke", name); got.exit != 0 {
		k.t.Errorf("revoke gave %+v", got)
	}
}

func (s *server) quoteWith(t testing.TB, key string) reply {
	t.Helper()
	return s.tool(t, "get_quote", fxQuote, "Authorization", "Bearer "+key)
}

func TestAKeyFromCreationToRevocation(t *testing.T) {
	t.Parallel()
	cmd := command(t, "LOG_LEVEL=debug", "serve", "--listen", "127.0.0.1:0")
	s := launch(t, cmd)
	asSameUser := func(args ...string) string {
		t.Helper()
		keys := command(t, args...)
		keys.Env = cmd.Env
		output, err := keys.Output()
		if err != nil {
			t.Fatal(err)
		}
		return strings.TrimSpace(string(output))
	}
	s.quoteWith(t, "").ok()
	first, second := asSameUser("keys", "create", "first"),
		asSameUser("keys", "create", "second", "--scopes", "appcontrol, AccountsRead")
	s.quoteWith(t, "").fails(401, "unauthorized")
	s.quoteWith(t, first).ok()
	refusals := s.quoteWith(t, second).fails(403, "forbidden", "MarketData").body
	s.logged(t, `"tool":"get_quote"`, `"key":"first"`)
	list := asSameUser("keys", "list")
	contains(t, list, "first", " MarketData,AccountsRead,PortfoliosRead\n", "second", " AppControl,AccountsRead")

	// A key that was pasted in the wrong place is not logged either.
	s.post(t, "/tools/"+first+"?key="+first, object{"key": first}, "X-API-Key", first, "X-Request-Id", first)
	s.tool(t, "get_quote", object{"symbols": first}, "X-API-Key", first)

	asSameUser("keys", "revoke", "first")
	refusals += s.quoteWith(t, first).fails(401, "unauthorized").body
	s.tool(t, "health", "", "X-API-Key", second).ok()
	asSameUser("keys", "revoke", "second")
	s.tool(t, "health", "", "X-API-Key", second).fails(401, "unauthorized")
	s.tool(t, "health", "").fails(401, "unauthorized")
	omits(t, s.finalLogs()+refusals+list, first[3:], second[3:])
}

func TestKeyCommandsRefuseMistakes(t *testing.T) {
	t.Parallel()
	keys := newKeyring(t)
	keys.run("revoke", "agent").failsWith(t, "no key named agent")
	key := keys.create("agent")
	stored := readPrivate(t, keys.path)
	keys.run("create", "agent").failsWith(t, "exists")
	keys.run("create", "two words").failsWith(t, "name")
	keys.run("create", "other", "--scopes", "Admin").failsWith(t, "Admin", "TradingExecute")
	keys.run("revoke", "other").failsWith(t, "no key named other")
	run(t, "y\n", "keys", "create", "boss", "--scopes", "MarketData,operator", "--keys", keys.path).failsWith(t,
		"terminal")
	omits(t, stored+keys.run("revoke", key).stderr+keys.run("create", key).stderr, key[3:])
	if readPrivate(t, keys.path) != stored {
		t.Error("a refused command changed the file")
	}
}

func TestWhereAKeyIsReadAndHowItIsRefused(t *testing.T) {
	t.Parallel()
	keys := newKeyring(t)
	key, unknown := keys.create("agent"), "mt_"+strings.Repeat("A", 43)
	s := start(t, "serve", "--keys", keys.path)
	for _, c := range []struct {
		authorization, apiKey string
		want                  int
	}{
		{"Bearer " + key, "", 200}, {"bearer  " + key, "", 200}, {"", key, 200}, {"Basic cHJveHk6cHJveHk=", key, 200},
		{"Bearer " + key, unknown, 200}, {"Bearer " + unknown, key, 401},
		{key, "", 401}, {"Bearer " + key[:45], "", 401}, {"", key + "A", 401}, {"", "", 401},
	} {
		if got := s.tool(t, "health", "", "Authorization", c.authorization, "X-API-Key",
			c.apiKey); got.status != c.want {
			t.Errorf("%+v gave %d", c, got.status)
		}
	}

	const wording = "Unauthorized: a valid API key is required"
	for _, path := range []string{"/", "/tools/compute", "/tools/nothing", "/mcp", "/mcp/", "/mcp/initialize",
		"/mcp/tools/list", "/mcp/tools/call"} {
		// None of the body is ever sent, and the server does not ask for it.
		got := s.dial(t).post(path, 1000, "", "Expect: 100-continue").reply()
		if strings.TrimSuffix(path, "/") == "/mcp" {
			contains(t, got.rpcFails(401, 401, wording).body, `{"jsonrpc":"2.0","error":`)
		} else {
			got.fails(401, "unauthorized", wording)
		}
		if got.header.Get("WWW-Authenticate") != "Bearer" {
			t.Errorf("%s gave %v", path, got.header)
		}
	}
	s.dial(t).post("/", bodyLimit+1, strings.Repeat(" ", bodyLimit+1)).reply().fails(401, "unauthorized")
	for _, path := range []string{"/tools", "/tools/compute", "/metadata"} {
		s.get(t, path).fails(401, "unauthorized")
	}
	for _, path := range []string{"/health", "/metrics", "/openapi.json", "/docs"} {
		omits(t, s.get(t, path).ok().body, key, `"agent"`)
	}
	if id := s.get(t, "/tools", "Origin", "https://other.example", "X-API-Key", key).fails(403,
		"forbidden").header.Get("X-Request-Id"); id == "" {
		t.Error("a refusal has no request id")
	}
}

func TestABrokenKeyFileShutsCallersOut(t *testing.T) {
	t.Parallel()
	keys := newKeyring(t)
	s := start(t, "serve", "--keys", keys.path)
	s.quoteWith(t, "").fails(401, "unauthorized", "key file")
	key := keys.create("agent")
	good, dir := readPrivate(t, keys.path), filepath.Dir(keys.path)
	holding := func(contents string) func() { return func() { writeFile(t, dir, "keys.json", contents) } }
	for name, damage := range map[string]func(){
		"missing":          func() { os.Remove(keys.path) },
		"empty":            holding(""),
		"cut short":        holding(good[:len(good)-5]),
		"a pasted key":     holding(key),
		"an empty object":  holding("{}"),
		"a later format":   holding(strings.Replace(good, `"format": 1`, `"format": 3`, 1)),
		"an unknown scope": holding(strings.Replace(good, "AccountsRead", "Everything", 1)),
		"a key as a hash":  holding(regexp.MustCompile(`[0-9a-f]{64}`).ReplaceAllString(good, key)),
		// File modes do not stop root, who may be running this.
		"unreadable": func() { os.Remove(keys.path); _ = os.Mkdir(keys.path, 0o700) },
	} {
		t.Run(name, func(t *testing.T) {
			s.quoteWith(t, key).ok()
			damage()
			s.quoteWith(t, key).fails(401, "unauthorized", "key file")
			s.tool(t, "health", "").fails(401, "unauthorized", "key file")
			s.get(t, "/health").ok()
			doctor := run(t, "", "doctor", "--keys", keys.path)
			contains(t, doctor.stdout, "FAIL  keys: ", keys.path)
			if omits(t, doctor.stdout, key); name != "missing" && name != "empty" {
				keys.run("create", "another").failsWith(t, keys.path) // rather than overwrite what might be restored
			}
			os.Remove(keys.path)
			holding(good)()
		})
	}
	contains(t, s.finalLogs(), "every caller is refused")
	omits(t, s.logs(), key)
}

func TestConcurrentChangesLoseNothing(t *testing.T) {
	t.Parallel()
	keys := newKeyring(t)
	steady := keys.create("steady")
	var revoked, created [6]string
	for i := range revoked {
		revoked[i] = keys.create(fmt.Sprint("old", i))
	}
	s := start(t, "serve", "--keys", keys.path, "--rate-limit", "1000000")
	var changes sync.WaitGroup
	for i := range created {
		changes.Go(func() { created[i] = keys.create(fmt.Sprint("new", i)) })
		changes.Go(func() { keys.revoke(fmt.Sprint("old", i)) })
	}
	defer changes.Wait()
	for range 200 { // a half-written file would refuse it
		s.quoteWith(t, steady).ok()
	}
	changes.Wait()
	for i := range created {
		s.quoteWith(t, created[i]).ok()
		s.quoteWith(t, revoked[i]).fails(401, "unauthorized")
	}
}

func TestDoctor(t *testing.T) {
	t.Parallel()
	gateway, keys, data := loneGateway(t), newKeyring(t), writeWorkedExport(t)
	keys.create("agent")
	writeFile(t, data, "BROKEN.csv", "this is no bar file\n")
	stuck, _ := stuckGateway(t)
	for _, c := range []struct {
		args, words []string
		exit        int
	}{
		{nil, []string{"ok    keys: none yet", "ok    gateway: embedded", "ok    feed demo: 54 symbols"}, 0},
		{[]string{"--keys", keys.path, "--gateway", gateway.url, "--gateway-token", sharedToken}, []string{
			"ok    keys: 1 in", "accepts the token", "ok    feed demo",
		}, 0},
		{[]string{"--gateway", gateway.url, "--gateway-token", sharedToken + "x"},
			[]string{"FAIL  gateway", "refused the token"}, 1},
		{[]string{"--gateway", gateway.url}, []string{"FAIL  settings", "--gateway-token-file"}, 1},
		{[]string{"--gateway", gateway.url, "--gateway-token-file", keys.path + ".none"},
			[]string{"FAIL  gateway", "--gateway-token-file"}, 1},
		{[]string{"--gateway", stuck, "--gateway-token", sharedToken, "--request-timeout", "100"},
			[]string{"FAIL  gateway", "timed out"}, 1},
		{[]string{"--data", data}, []string{"FAIL  feed files, BROKEN", "ok    feed files", "EURUSD"}, 1},
		{[]string{"--data", filepath.Join(data, "none")}, []string{"FAIL  settings: --data"}, 1},
	} {
		got := run(t, "", append([]string{"doctor"}, c.args...)...)
		if contains(t, got.stdout, c.words...); got.exit != c.exit {
			t.Errorf("%v exited with %d", c.args, got.exit)
		}
		omits(t, got.stdout+got.stderr, sharedToken)
	}
}

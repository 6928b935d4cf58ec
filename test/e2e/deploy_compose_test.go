package e2e

import (
	"cmp"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-yaml"

	"github.com/tickside/tickside/internal/fake/mt5test"
)

type composeService struct {
	Command     []string          `yaml:"command"`
	Environment map[string]string `yaml:"environment"`
	Ports       []string          `yaml:"ports"`
	Volumes     []struct {
		Type     string `yaml:"type"`
		Source   string `yaml:"source"`
		Target   string `yaml:"target"`
		ReadOnly bool   `yaml:"read_only"`
	} `yaml:"volumes"`
	EnvFile []struct {
		Path string `yaml:"path"`
	} `yaml:"env_file"`
	Healthcheck struct {
		Test []string `yaml:"test"`
	} `yaml:"healthcheck"`
	User        string   `yaml:"user"`
	ReadOnly    bool     `yaml:"read_only"`
	CapDrop     []string `yaml:"cap_drop"`
	SecurityOpt []string `yaml:"security_opt"`
	Profiles    []string `yaml:"profiles"`
}

func repositoryFile(t testing.TB, name string) string {
	t.Helper()
	contents, err := os.ReadFile(filepath.Join(repository, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(contents)
}

func decodeYAML[T any](t testing.TB, text string) (value T) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

// composeServices reads the file as for a user who has set those variables.
func composeServices(t testing.TB, variables map[string]string) map[string]composeService {
	t.Helper()
	text := os.Expand(repositoryFile(t, "docker-compose.yml"), func(reference string) string {
		name, fallback, _ := strings.Cut(reference, ":-")
		return cmp.Or(variables[name], fallback)
	})
	return decodeYAML[struct {
		Services map[string]composeService `yaml:"services"`
	}](t, text).Services
}

// container stands in for one: the binary, with a deployment's own settings,
// in which only mount points, host names and ports are replaced.
type container struct {
	*server
	environment  []string
	replacements []string
}

func (c *container) localise(words ...string) []string {
	words = slices.Clone(words)
	for i, word := range words {
		words[i] = strings.NewReplacer(c.replacements...).Replace(word)
	}
	return words
}

// up starts it, with its peer gateway if it has one. It listens where it would, on a free port.
func (c *container) up(t testing.TB, args []string, gateway *container) {
	t.Helper()
	listen := slices.Index(args, "--listen") + 1
	host, port, _ := strings.Cut(args[listen], ":")
	if host != "0.0.0.0" {
		t.Fatalf("nothing outside the container could reach %s", args[listen])
	}
	if gateway != nil {
		c.replacements = append(c.replacements, gateway.replacements[len(gateway.replacements)-2:]...)
	}
	for _, setting := range c.localise(c.environment...) {
		if _, value, _ := strings.Cut(setting, "="); strings.Contains(value, "://") &&
			(gateway == nil || value != gateway.url) {
			t.Fatalf("%s is not the gateway's address", setting)
		}
	}
	c.replacements = append(c.replacements, args[listen], "0.0.0.0:0")
	c.server = launch(t, command(t, c.localise(slices.Concat(c.environment, args)...)...))
	c.replacements = append(c.replacements, "http://127.0.0.1:"+port, c.url, "http://gateway:"+port, c.url)
}

// exec runs a command line beside the server, with the same variables.
func (c *container) exec(t testing.TB, line ...string) string {
	t.Helper()
	got := run(t, "", c.localise(slices.Concat(c.environment, line[1:])...)...)
	if line[0] != "tickside" || got.exit != 0 {
		t.Fatalf("%v: %+v", line, got)
	}
	return strings.TrimSpace(got.stdout)
}

// composeUp starts both roles, with their named volumes under that folder, and runs their health checks.
func composeUp(t testing.TB, volumes string, variables map[string]string) (sidecar, gateway *container) {
	t.Helper()
	services := composeServices(t, variables)
	up := func(service composeService, peer *container) *container {
		c := &container{}
		for _, file := range service.EnvFile {
			if filepath.IsAbs(file.Path) { // never the developer's own
				c.environment = append(c.environment, strings.Fields(readText(t, file.Path))...)
			}
		}
		for name, value := range service.Environment {
			c.environment = append(c.environment, name+"="+value)
		}
		for _, volume := range service.Volumes {
			folder := volume.Source
			if volume.Type == "volume" {
				folder = filepath.Join(volumes, folder)
				if err := os.MkdirAll(folder, 0o700); err != nil {
					t.Fatal(err)
				}
			} else if !filepath.IsAbs(folder) {
				folder = filepath.Join(repository, folder)
			}
			c.replacements = append(c.replacements, "="+volume.Target, "="+folder)
		}
		c.up(t, service.Command, peer)
		c.exec(t, service.Healthcheck.Test[1:]...)
		return c
	}
	gateway = up(services["gateway"], nil)
	return up(services["sidecar"], gateway), gateway
}

// averageOfThree computes on posted bars that close at 1, 2 and 6.
func averageOfThree(t testing.TB, s *server, headers ...string) {
	t.Helper()
	var bars []object
	for i, price := range []int{1, 2, 6} {
		bars = append(bars, object{
			"time": 1700000000 + 60*i, "open": price, "high": price, "low": price, "close": price,
		})
	}
	got := s.tool(t, "compute", object{"bars": bars, "indicators": object{"sma": object{"length": 3}}}, headers...).ok()
	if got.at("sma.2") != 3.0 {
		t.Errorf("want an average of 3, got %s", got.body)
	}
}

// demoQuoteAnswers waits until the key gets that status for a quote, which needs the gateway.
func demoQuoteAnswers(t testing.TB, s *server, key string, status int) {
	t.Helper()
	eventually(t, "a quote answers "+http.StatusText(status), func() bool {
		return s.tool(t, "get_quote", `{"symbols":"DEMO-FX"}`, "X-API-Key", key).status == status
	})
}

func TestComposeFromFirstStartToRevokedKey(t *testing.T) {
	t.Parallel()
	volumes := t.TempDir()
	sidecar, gateway := composeUp(t, volumes, nil)
	averageOfThree(t, sidecar.server)
	sidecar.tool(t, "get_quote", `{"symbols":"DEMO-FX"}`).fails(http.StatusForbidden, "forbidden", "keys create")
	sidecar.get(t, "/tools", "Host", "rebound.example").fails(http.StatusForbidden, "forbidden", "Host")

	key := sidecar.exec(t, "tickside", "keys", "create", "agent")
	demoQuoteAnswers(t, sidecar.server, key, http.StatusOK)
	demoQuoteAnswers(t, sidecar.server, "", http.StatusUnauthorized)
	averageOfThree(t, sidecar.server, "X-API-Key", key)
	contains(t, sidecar.exec(t, "tickside", "call", "get_quote", `{"symbols":"DEMO-FX"}`), "DEMO-FX")
	sidecar.exec(t, composeServices(t, nil)["sidecar"].Healthcheck.Test[1:]...)

	// New containers on the old volumes, as after an upgrade.
	sidecar.kill()
	gateway.kill()
	sidecar, _ = composeUp(t, volumes, nil)
	demoQuoteAnswers(t, sidecar.server, key, http.StatusOK)
	sidecar.exec(t, "tickside", "keys", "revoke", "agent")
	demoQuoteAnswers(t, sidecar.server, key, http.StatusUnauthorized)
}

func TestComposeTakesTheUsersVariables(t *testing.T) {
	t.Parallel()
	bars := t.TempDir()
	writeFile(t, bars, "MINE.csv", "time,open,high,low,close\n2024-01-02,1,2,1,2\n2024-01-03,2,8,2,7.5\n")
	sidecar, _ := composeUp(t, t.TempDir(), map[string]string{
		"TICKSIDE_DATA": bars, "TICKSIDE_ALLOWED_HOSTS": "tickside.example.com", "TICKSIDE_ENABLE_WRITE": "true",
		"TICKSIDE_CONFIG": writeFile(t, t.TempDir(), "mine.yaml", "accounts: [{key: mine, driver: paper, cash: 250}]"),
	})
	key := sidecar.exec(t, "tickside", "keys", "create", "agent")
	demoQuoteAnswers(t, sidecar.server, key, http.StatusOK)
	got := sidecar.tool(t, "get_history", `{"symbol":"MINE","frequency":"1D"}`, "X-API-Key", key, "Host",
		"tickside.example.com").ok()
	if got.at("bars.1.close") != 7.5 {
		t.Errorf("want the file's bars, got %s", got.body)
	}
	if balances := sidecar.tool(t, "get_account_balances", "", "X-API-Key", key).ok(); balances.at("cash") != 250.0 {
		t.Errorf("want the config's account, got %s", balances.body)
	}
	sidecar.get(t, "/metrics", "Host", "sidecar:8000").ok()
}

func TestComposeGivesFeedsAndSecretsToTheGatewayAlone(t *testing.T) {
	t.Parallel()
	fake, dir := mt5test.New(t, time.Now), t.TempDir()
	sidecar, gateway := composeUp(t, t.TempDir(), map[string]string{
		"TICKSIDE_FEEDS":   "binance",
		"TICKSIDE_SECRETS": writeFile(t, dir, "secrets.env", "BRIDGE_TOKEN="+mt5test.Token),
		"TICKSIDE_CONFIG": writeFile(t, dir, "mine.yaml", "accounts: [{key: fx, driver: mt5, url: '"+fake.Address()+
			"', token: '${BRIDGE_TOKEN}'}]"),
	})
	contains(t, gateway.get(t, "/metrics").ok().body, `tickside_feed_up{feed="binance"}`) // listed, and never asked
	contains(t, sidecar.exec(t, "tickside", "call", "get_account_balances"), "practice")
	if strings.Contains(strings.Join(sidecar.environment, " "), mt5test.Token) {
		t.Error("the sidecar has the broker's token")
	}
}

func TestComposeIsHardened(t *testing.T) {
	t.Parallel()
	services := composeServices(t, nil)
	if names := slices.Sorted(maps.Keys(services)); !slices.Equal(names, []string{"gateway", "prometheus", "sidecar"}) {
		t.Fatalf("services: %v", names)
	}
	for name, service := range services {
		if !service.ReadOnly || !slices.Contains(service.CapDrop, "ALL") ||
			!slices.Contains(service.SecurityOpt, "no-new-privileges:true") {
			t.Errorf("%s must have a read-only root, no capabilities and no way to gain any", name)
		}
		if !strings.HasPrefix(service.User, "6553") {
			t.Errorf("%s runs as %q", name, service.User)
		}
		if len(service.Healthcheck.Test) == 0 || service.Healthcheck.Test[0] != "CMD" {
			t.Errorf("%s needs a health check that needs no shell", name)
		}
		if slices.Contains(service.Profiles, "monitoring") != (name == "prometheus") {
			t.Errorf("%s has the profiles %v", name, service.Profiles)
		}
		for _, port := range service.Ports {
			if name == "gateway" || !strings.HasPrefix(port, "127.0.0.1:") {
				t.Errorf("%s publishes %s", name, port)
			}
		}
	}
	sidecar := services["sidecar"]
	contains(t, strings.Join(sidecar.Command, " "), "0.0.0.0:"+strings.Split(sidecar.Ports[0], ":")[2])
	if sidecar.Environment["TICKSIDE_ENABLE_WRITE"] != "false" || slices.Contains(sidecar.Command, "--enable-write") {
		t.Error("writes must be off by default")
	}
	for _, ours := range sidecar.Volumes {
		for _, theirs := range services["gateway"].Volumes {
			if ours.Type != "volume" || ours.Source == theirs.Source && (ours.Source != "token" || !ours.ReadOnly) {
				t.Errorf("of the host's and the gateway's files the sidecar may only read the token, not %+v", ours)
			}
		}
	}
}

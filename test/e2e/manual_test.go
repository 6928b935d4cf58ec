package e2e

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tickside/tickside/internal/sidecar/reference"
	"github.com/tickside/tickside/internal/sidecar/tools"
)

var update = flag.Bool("update", false, "rewrite the generated files")

func TestGeneratedFilesAreCurrent(t *testing.T) { // not parallel, as others read what it may write
	indicatorsPage, err := reference.Indicators()
	if err != nil {
		t.Fatal(err)
	}
	generated := map[string]string{
		sidecarDocument:      start(t, "serve").get(t, "/openapi.json").ok().body,
		gatewayDocument:      start(t, "gateway", "--gateway-token", contractToken).get(t, "/openapi.json").ok().body,
		"docs/tools.md":      reference.Tools(tools.New(tools.Options{})),
		"docs/indicators.md": indicatorsPage,

		"internal/sidecar/ui/app.generated.html": bundleApp(t),
	}
	for name, want := range generated {
		if *update {
			writeFile(t, repository, name, want)
		}
		if diff := cmp.Diff(readText(t, filepath.Join(repository, name)), want); diff != "" {
			t.Errorf("%s is out of date; run: %s\n%.2000s", name, reference.Refresh, diff)
		}
	}
}

// readText undoes the line endings that git may give a checkout on Windows.
func readText(t testing.TB, path string) string {
	t.Helper()
	contents, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(contents), "\r\n", "\n")
}

func TestSettingsPageNamesEveryCommandAndFlag(t *testing.T) {
	t.Parallel()
	page := readText(t, filepath.Join(repository, "docs", "settings.md"))
	_, listing, _ := strings.Cut(run(t, "", "--help").stdout, "Commands:")
	commands := regexp.MustCompile(`(?m)^  (\w+(?: \w+)*)  `).FindAllStringSubmatch(listing, -1)
	if len(commands) == 0 {
		t.Fatalf("no command in: %s", listing)
	}
	flagLine := regexp.MustCompile(`(?m)^ {2,6}(?:-\w, )?(--[\w-]+)`)
	for _, name := range commands {
		contains(t, page, "`tickside "+name[1])
		for _, option := range flagLine.FindAllStringSubmatch(run(t, "",
			append(strings.Fields(name[1]), "--help")...).stdout, -1) {
			if !strings.Contains(page, "`"+option[1]+"`") && !strings.Contains(page, "`"+option[1]+" ") {
				t.Errorf("docs/settings.md lacks %s, a flag of %s", option[1], name[1])
			}
		}
	}
}

//go:build external

package e2e

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// runNodeProgram runs a program that .ci/run has put on the PATH, in an empty home, and requires success.
func runNodeProgram(t *testing.T, name string, args ...string) outcome {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.WaitDelay = t.TempDir(), time.Second
	// The inspector would otherwise use the system's keychain.
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + cmd.Dir, "NO_COLOR=1", "MCP_INSPECTOR_SECRET_STORE=memory",
	}
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		t.Fatalf("%s: %v\n%s\n%s", name, err, &stdout, &stderr)
	}
	return outcome{stdout: stdout.String(), stderr: stderr.String()}
}

func TestTheTypeScriptClientsDoTheMainJob(t *testing.T) {
	t.Parallel()
	scripts := os.Getenv("CI_SCRIPTS")
	if scripts == "" {
		t.Fatal("CI_SCRIPTS is not set: run this through .ci/run, which installs the clients")
	}
	s := start(t, "serve")
	call := asJSON(t, object{"name": "compute", "arguments": mainJob("DEMO-FX")})
	// The sdk package does not tell which version it agreed on.
	for kind, revision := range map[string]any{"modern": modernRevision, "legacy": newestLegacy, "sdk": nil} {
		for transport, target := range map[string][]string{"http": {s.url + "/mcp"}, "stdio": {binary, "mcp"}} {
			t.Run(kind+" "+transport, func(t *testing.T) {
				args := slices.Concat([]string{filepath.Join(scripts, ".ci", "client.js"), kind, call}, target)
				seen := decode(t, runNodeProgram(t, "node", args...).stdout)
				if dig(seen, "version") != revision || dig(seen, "server.name") != "tickside" ||
					dig(seen, "instructions") == nil {
					t.Errorf("opened %v at version %v, with the instructions %v",
						dig(seen, "server"), dig(seen, "version"), dig(seen, "instructions"))
				}
				if diff := cmp.Diff(s.get(t, "/tools").at("tools"), dig(seen, "tools")); diff != "" {
					t.Errorf("the client's tools differ (-rest +client):\n%s", diff)
				}
				checkMainJob(t, dig(seen, "result"), s.tool(t, "compute", mainJob("DEMO-FX")).ok().at(""))
				if dig(seen, "failure.isError") != true || dig(seen, "failure._meta.tickside/error.field") != "colour" {
					t.Errorf("an unknown argument gave %v", dig(seen, "failure"))
				}
			})
		}
	}
}

func TestTheInspectorFindsNoFaultInTheSchemas(t *testing.T) {
	t.Parallel()
	s := start(t, "serve")
	for name, target := range map[string][]string{
		"legacy": {s.url + "/mcp"}, "modern": {s.url + "/mcp", "--protocol-era", "modern"}, "stdio": {binary, "mcp"},
	} {
		t.Run(name, func(t *testing.T) {
			got := runNodeProgram(t, "mcp-inspector",
				slices.Concat([]string{"--cli"}, target, []string{"--method", "tools/list", "--strict"})...)
			if diff := cmp.Diff(s.get(t, "/tools").at("tools"), dig(decode(t, got.stdout), "tools")); diff != "" {
				t.Errorf("the inspector's tools differ (-rest +inspector):\n%s", diff)
			}
			// Some findings are only warnings, and leave the exit code at 0.
			if regexp.MustCompile(`(?i)warning`).MatchString(got.stderr) {
				t.Errorf("the inspector warns:\n%s", got.stderr)
			}
		})
	}
}

func TestConformanceScenarios(t *testing.T) {
	t.Parallel()
	s := start(t, "serve")
	baseline, err := filepath.Abs(filepath.Join(repository, ".ci", "conformance-baseline.yml"))
	if err != nil {
		t.Fatal(err)
	}
	inBothEras := []string{
		"tools-list", "resources-list", "prompts-list", "dns-rebinding-protection", "completion-complete",
	}
	for revision, scenarios := range map[string][]string{
		newestLegacy:   {"server-initialize", "ping"},
		modernRevision: {"caching", "http-header-validation", "sep-2164-resource-not-found", "server-stateless"},
	} {
		for _, scenario := range slices.Concat(inBothEras, scenarios) {
			t.Run(revision+" "+scenario, func(t *testing.T) {
				got := runNodeProgram(t, "conformance", "server", "--url", s.url+"/mcp",
					"--spec-version", revision, "--scenario", scenario, "--expected-failures", baseline)
				// A scenario that does not apply exits with 0 too.
				tally := regexp.MustCompile(`Passed: [1-9].*`).FindString(got.stdout)
				if tally == "" {
					t.Errorf("no check passed:\n%s\n%s", got.stdout, got.stderr)
				}
				t.Log(tally)
			})
		}
	}
}

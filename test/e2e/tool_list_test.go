package e2e

import (
	"strconv"
	"testing"

	"github.com/tickside/tickside/internal/bench"
)

// toolLists are the sizes that a model's context can afford.
var toolLists = []struct {
	name                 string
	args                 []string
	mostTools, mostBytes int
}{
	{"Read-only", []string{"mcp"}, 42, 28_000},
	{"With `--enable-write`", []string{"mcp", "--enable-write"}, 69, 48_000},
}

// listSize measures the whole reply, in the revision with the largest envelope.
func listSize(t testing.TB, args []string) (tools, bytes int) {
	t.Helper()
	reply := run(t, rpcMessage(t, 1, "tools/list", modernParams(modernRevision, nil)), args...).stdout
	listed, _ := dig(decode(t, reply), "result.tools").([]any)
	return len(listed), len(reply)
}

func TestTheToolListIsSmall(t *testing.T) {
	t.Parallel()
	for _, list := range toolLists {
		if tools, bytes := listSize(t, list.args); tools == 0 || tools > list.mostTools || bytes > list.mostBytes {
			t.Errorf("%s: %d tools in %d bytes, want at most %d in %d",
				list.name, tools, bytes, list.mostTools, list.mostBytes)
		}
	}
}

func TestWhatTheListLeavesOutIsStillStatedAndChecked(t *testing.T) {
	t.Parallel()
	s := start(t, "serve")
	s.get(t, "/tools/get_history").ok().shows(object{
		"title": "Get price history", "inputSchema.additionalProperties": false,
		"inputSchema.properties.symbol.maxLength": 128, "inputSchema.properties.limit.minimum": 1,
		"inputSchema.properties.limit.maximum": 100_000,
	})
	s.tool(t, "get_history", object{"symbol": "DEMO-FX", "frequency": "1h", "limit": 100_001}).fails(400,
		"invalid_argument", "at most 100000")
}

func BenchmarkTableToolList(b *testing.B) {
	table := bench.NewTable(b, "tool-list", "`tools/list`", "Tools", "KB", "Target, KB")
	for _, list := range toolLists {
		tools, bytes := listSize(b, list.args)
		table.Row(list.name, strconv.Itoa(tools), bench.Number(float64(bytes)/1000), strconv.Itoa(list.mostBytes/1000))
	}
}

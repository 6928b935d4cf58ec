package e2e

import (
	"encoding/base64"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tickside/tickside/api"
)

const fixedChart = `{"symbol":"DEMO-FX","timeframe":"1h","end":"2025-03-03","indicators":{"ema":true,"rsi":true,"orderBlocks":true}}`

func decodePNG(t testing.TB, file string) image.Image {
	t.Helper()
	picture, err := png.Decode(strings.NewReader(file))
	if err != nil {
		t.Fatalf("%v: %.200q", err, file)
	}
	return picture
}

func (s *server) caption(t *testing.T, arguments any) string {
	t.Helper()
	return fmt.Sprint(s.post(t, "/mcp/tools/call", object{
		"name": "render_chart", "arguments": arguments,
	}).ok().at("content.1.text"))
}

func TestEverySurfaceGivesTheSameChart(t *testing.T) {
	t.Parallel()
	s := start(t, "serve")
	want := s.tool(t, "render_chart", fixedChart).ok()
	if size := decodePNG(t, want.body).Bounds().Size(); want.header.Get("Content-Type") != "image/png" ||
		size != image.Pt(1200, 710) || len(want.body) > 150_000 {
		t.Errorf("REST gave %d bytes of %s, %v", len(want.body), want.header.Get("Content-Type"), size)
	}
	loadContract(t, sidecarDocument).holds(200, "POST", "/tools/{name}", want)
	if described := s.get(t, "/tools/render_chart").ok(); described.at("outputSchema") != nil ||
		described.at("imageType") != "image/png" {
		t.Errorf("it is described as %s", described.body)
	}

	for _, c := range []*mcpClient{{t: t, revision: modernRevision, server: s},
		openStdio(t, newestLegacy, "--format", "markdown")} {
		result := c.call("render_chart", decode(t, fixedChart)).rpcResult()
		if dig(result, "content.0.data") != base64.StdEncoding.EncodeToString([]byte(want.body)) ||
			result["structuredContent"] != nil {
			t.Errorf("MCP gave %.300v", result)
		}
		contains(t, fmt.Sprint(dig(result, "content.1.text")), "DEMO-FX 1h", "source demo", "3 Mar 2025 23:00 UTC",
			"simulated", "history began): OB;")
	}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(),
		&sdk.StreamableClientTransport{Endpoint: s.url + "/mcp"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	result, err := session.CallTool(t.Context(), &sdk.CallToolParams{
		Name: "render_chart", Arguments: decode(t, fixedChart),
	})
	if err != nil {
		t.Fatal(err)
	}
	if picture, ok := result.Content[0].(*sdk.ImageContent); !ok || picture.MIMEType != "image/png" ||
		string(picture.Data) != want.body {
		t.Errorf("the official client got a %T", result.Content[0])
	}

	if piped := run(t, "", "call", "render_chart", fixedChart, "--json"); piped.stdout != want.body ||
		!strings.Contains(piped.stderr, "simulated") {
		t.Errorf("call printed %d bytes, and %s", len(piped.stdout), piped.stderr)
	}
	path := filepath.Join(t.TempDir(), "chart.png")
	saved := run(t, "", "call", "render_chart", fixedChart, "--out", path)
	run(t, "", "call", "get_quote", fxQuote, "--out", path).failsWith(t, "--out is for images")
	run(t, "", "call", "render_chart", `{"symbol":"NO-SUCH","timeframe":"1h"}`, "--out", path).failsWith(t,
		"unknown_symbol")
	if file, _ := os.ReadFile(path); string(file) != want.body || saved.stdout != "" {
		t.Errorf("--out left %d bytes, and printed %.50q", len(file), saved.stdout)
	}
}

// The values are those that checkWorkedExport derives. MACD has them only if earlier bars were fetched to settle it.
func TestAChartsValuesAreSettled(t *testing.T) {
	t.Parallel()
	caption := start(t, "serve", "--data", writeWorkedExport(t)).caption(t, object{
		"symbol": "EURUSD", "timeframe": "1h", "bars": 5, "indicators": object{"rsi": true, "macd": true},
	})
	contains(t, caption, "bars shown: 5;", "RSI 14 100.00",
		"MACD 12 26 9 MACD 0.000700 signal 0.000700 hist 0.000000")
	omits(t, caption, "simulated", "Unsettled", "Drawings")
}

func TestAChartShowsItsSymbolsDrawings(t *testing.T) {
	t.Parallel()
	keys, key := keyWithEveryScope(t)
	s := start(t, "serve", "--keys", keys, "--enable-write", "--data", writeWorkedExport(t))
	levelRows := func() (rows int) {
		picture := decodePNG(t, s.tool(t, "render_chart", `{"symbol":"EURUSD","timeframe":"1h"}`, key...).ok().body)
		for y := range picture.Bounds().Dy() {
			if picture.At(100, y) == (color.RGBA{0xff, 0, 0xff, 0xff}) {
				rows++
			}
		}
		return rows
	}
	for _, step := range []struct {
		symbol string
		rows   int
	}{{"DEMO-FX", 0}, {"eurusd", 1}} {
		s.tool(t, "draw_on_chart", `{"symbol":"`+step.symbol+
			`","add":[{"kind":"level","price":1.19,"color":"#ff00ff"}]}`, key...).ok()
		if rows := levelRows(); rows != step.rows {
			t.Errorf("after drawing on %s, the chart has %d levels", step.symbol, rows)
		}
	}
}

func TestAChartIsDrawnWithoutItsDrawings(t *testing.T) {
	t.Parallel()
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: loneGateway(t).address()})
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == api.GatewayPrefix+api.GetWorkspace.Name {
			http.NotFound(w, r)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	defer front.Close()
	s := sidecarFor(t, front.URL)
	for range 4 { // more than would open the breaker
		contains(t, s.caption(t, decode(t, fixedChart)), "Drawings could not be read", "RSI 14")
	}
}

func TestBadChartsAreRefused(t *testing.T) {
	t.Parallel()
	s, many := start(t, "serve"), object{}
	for i := range 13 {
		many[fmt.Sprint("ema", i)] = object{"type": "ema"}
	}
	for extra, words := range map[string]string{
		`"bars":0`: "bars", `"bars":1001`: "1000", `"width":2401`: "2400", `"height":0`: "320",
		`"theme":"pink"`:             "dark",
		`"indicators":{"nope":true}`: "nope", `"indicators":` + asJSON(t, many): "at most 12",
		`"height":320,"indicators":{"rsi":true,"macd":true,"adx":true}`: "height of at least",
	} {
		s.tool(t, "render_chart", `{"symbol":"DEMO-FX","timeframe":"1h",`+extra+`}`).fails(400, "invalid_argument",
			words)
	}
	s.tool(t, "render_chart", `{"symbol":"DEMO-FX","timeframe":"1h","end":"2001-01-01"}`).fails(400,
		"insufficient_bars")
}

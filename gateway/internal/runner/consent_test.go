package runner_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway"
	"github.com/tickside/tickside/gateway/client"
	"github.com/tickside/tickside/internal/platform/jsonbind"
)

// fileGateway is a gateway that trades on bar files, and a caller of it.
type fileGateway struct {
	*testing.T
	ctx     context.Context
	server  *gateway.Server
	client  *client.Client
	dataDir string
	rows    []string
}

func startOnFiles(t *testing.T, settings, dataDir string) *fileGateway {
	g := &fileGateway{T: t, ctx: t.Context(), dataDir: dataDir}
	g.server = newGateway(t, settings, gateway.Options{DataDir: dataDir, StateDir: t.TempDir()})
	g.client = must(client.NewClient(client.Options{
		Handler: g.server, Timeout: time.Minute, Token: func() (string, error) { return token, nil },
	}))
	g.server.Watch()
	return g
}

// startOnAAA has 30 flat days of AAA at 100, in an account of 100,000 with some further keys.
func startOnAAA(t *testing.T, keys string) *fileGateway {
	t.Parallel()
	g := &fileGateway{T: t, dataDir: t.TempDir()}
	for range 30 {
		g.addDay(100, 1)
	}
	started := startOnFiles(t, "accounts: [{key: main, driver: paper, "+keys+"}]", g.dataDir)
	started.rows = g.rows
	return started
}

// addDay appends a bar of AAA that has one price.
func (g *fileGateway) addDay(price float64, volume int) {
	day := firstDay.AddDate(0, 0, len(g.rows)).Format(time.RFC3339)
	g.rows = append(g.rows, fmt.Sprintf("%s,%[2]v,%[2]v,%[2]v,%[2]v,%d,0,0\n", day, price, volume))
	writeBars(g, g.dataDir, "AAA", g.rows)
}

func (g *fileGateway) as(key string) *fileGateway {
	other := *g
	other.ctx = api.WithCaller(g.ctx, api.Caller{Key: key, Surface: api.REST})
	return &other
}

func attempt[In, Out any](g *fileGateway, op api.Operation[In, Out], format string, args ...any) (*Out, error) {
	return client.Call(g.ctx, g.client, op, must(jsonbind.Decode[In](fmt.Appendf(nil, format, args...), nil)))
}

func perform[In, Out any](g *fileGateway, op api.Operation[In, Out], format string, args ...any) *Out {
	g.Helper()
	result, err := attempt(g, op, format, args...)
	check(g, err)
	return result
}

func (g *fileGateway) requireError(err error, code api.Code, phrase string) {
	g.Helper()
	if !api.HasCode(err, code) || !strings.Contains(err.Error(), phrase) {
		g.Fatalf("got %v, want %s with %q", err, code, phrase)
	}
}

// until waits for the run "r" to meet a condition, and returns it with its drift.
func (g *fileGateway) until(isMet func(api.Run) bool) api.Run {
	g.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		run := perform(g, api.GetStrategies, `{}`).Runs[0]
		if isMet(run) {
			return perform(g, api.GetStrategies, `{"runID":"r"}`).Runs[0]
		}
		if time.Now().After(deadline) {
			g.Fatalf("the run is stuck at %+v", run)
		}
	}
}

func (g *fileGateway) untilDay(count int) api.Run {
	g.Helper()
	return g.until(func(run api.Run) bool { return run.LastBar.Equal(firstDay.AddDate(0, 0, count-1)) })
}

func (g *fileGateway) requireMetric(line string) {
	g.Helper()
	reply := httptest.NewRecorder()
	g.server.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	if !strings.Contains(reply.Body.String(), "\n"+line+"\n") {
		g.Errorf("the metrics lack %s", line)
	}
}

// onVolume is a request whose strategy buys after a volume of 2 and sells after one of 3.
func onVolume(specMembers, members string) string {
	return `{"runID":"r","spec":{"data":{"symbol":"AAA","timeframe":"1D"},
		"long":{"entry":"volume == 2","exit":"volume == 3"},` + specMembers + `}` + members + `}`
}

const tenUnits = `"size":{"units":10},"stop":{"percent":10}`

func TestAnApprovedRunTradesWithoutAskingAgain(t *testing.T) {
	g := startOnAAA(t, "approval: always")
	agent, operator := g.as("agent"), g.as("operator")
	request := onVolume(tenUnits, `,"capital":5000`)
	run := *perform(agent, api.StartStrategy, "%s", request)
	if again := perform(agent, api.StartStrategy, "%s", request); run.Status != api.RunPendingApproval ||
		run.OrderID == "" || again.OrderID != run.OrderID {
		t.Fatalf("it must wait under one record: %+v, then %+v", run, again)
	}
	g.requireMetric(`tickside_runs{status="pendingApproval"} 1`)
	record := perform(g, api.GetOrders, `{}`).Orders[0]
	for _, want := range []string{`"entry":"volume == 2"`, `"capital":5000`, `"maxPositionPct":25`, `"bars":30`} {
		if shown := string(must(json.Marshal(record.Proposal))); !strings.Contains(shown, want) {
			t.Errorf("the operator is not shown %s in %s", want, shown)
		}
	}
	const summary = ". Value 5000.00 USD; risk not capped. Asked by agent."
	if record.Type != api.StrategyRun || record.Side != "" || !strings.HasSuffix(record.Approval.Summary, summary) {
		t.Errorf("the record must read as a run, and not as a trade: %+v, %+v", record, record.Approval)
	}

	_, err := attempt(agent, api.ApproveOrder, `{"orderID":%q}`, run.OrderID)
	g.requireError(err, api.Forbidden, "its own")
	_, err = attempt(agent, api.ModifyOrder, `{"orderID":%q,"quantity":500}`, run.OrderID)
	g.requireError(err, api.Conflict, "cannot be modified")

	g.addDay(100, 2) // a signal from before the approval is not traded
	g.addDay(105, 1)
	perform(operator, api.ApproveOrder, `{"orderID":%q}`, run.OrderID)
	g.untilDay(32)
	g.addDay(100, 2)
	g.addDay(101, 1)
	run = g.untilDay(34)
	if len(run.Positions) != 1 || run.Positions[0].EntryPrice.String() != "101" || *run.Drift != (api.Drift{}) {
		t.Fatalf("want 10 bought at 101, as in the backtest: %+v, %+v", run, run.Drift)
	}

	// The approval covers the run's own orders, and nothing else.
	for _, wider := range []string{onVolume(tenUnits, `,"capital":6000`),
		onVolume(`"size":{"units":20}`, `,"capital":5000`)} {
		_, err = attempt(agent, api.StartStrategy, "%s", wider)
		g.requireError(err, api.Conflict, "never changes")
	}
	_, err = attempt(agent, api.PlaceOrder, `{"symbol":"AAA","side":"buy","quantity":1,"stopLoss":95}`)
	g.requireError(err, api.RiskRejected, "belongs to")
	_, _ = attempt(agent, api.ModifyPosition, `{"symbol":"AAA","stopLoss":50}`) // it is refused, or waits
	if stop := perform(g, api.GetPositions, `{}`).Positions[0].StopLoss; stop.String() != "90" {
		t.Errorf("the stop was widened to %s", stop)
	}
	other := perform(agent, api.PlaceOrder, `{"symbol":"DEMO-STOCK","side":"buy","quantity":1}`)
	if other.Status != api.PendingApproval {
		t.Errorf("another order is %s", other.Status)
	}
}

func TestARunThatIsNotApprovedEnds(t *testing.T) {
	for name, end := range map[string]func(g *fileGateway, orderID string){
		"too risky": func(g *fileGateway, id string) {
			perform(g, api.RejectOrder, `{"orderID":%q,"reason":"too risky"}`, id)
		},
		"trading stopped": func(g *fileGateway, _ string) { perform(g, api.HaltTrading, `{"reason":"a test"}`) },
		"":                func(g *fileGateway, _ string) { perform(g, api.StopStrategy, `{"runID":"r"}`) },
	} {
		t.Run(name, func(t *testing.T) {
			g := startOnAAA(t, "approval: 50000") // a run needs approval whatever its size
			id := perform(g, api.StartStrategy, "%s", onVolume(tenUnits, "")).OrderID
			end(g, id)
			run := g.until(func(run api.Run) bool { return !run.StoppedAt.IsZero() })
			if run.Status != api.RunStopped || !strings.Contains(run.Reason, name) {
				t.Errorf("it is %s, as %s", run.Status, run.Reason)
			}
			_, err := attempt(g.as("operator"), api.ApproveOrder, `{"orderID":%q}`, id)
			g.requireError(err, api.Conflict, "cannot be approved")
			g.requireMetric(`tickside_runs{status="pendingApproval"} 0`)
		})
	}
}

func TestAStartIsRefusedIfEveryEntryWouldBe(t *testing.T) {
	g := startOnAAA(t, "limits: {maxOrderValue: 24000}")
	for _, refused := range []struct{ spec, members, rule string }{
		{`"size":{"percentEquity":100}`, "", "maxOrderValue"},
		{`"size":{"units":200},"stop":{"percent":20}`, "", "maxRiskPct"},
		{`"size":{"riskPct":1},"stop":{"percent":1}`, "", "maxOrderValue"},
		{`"size":{"percentEquity":10}`, `,"capital":500`, "the smallest order"},
		{`"size":{"units":10}`, `,"capital":500`, "the run's capital"},
	} {
		_, err := attempt(g, api.StartStrategy, "%s", onVolume(refused.spec, refused.members))
		g.requireError(err, api.RiskRejected, refused.rule)
	}
	_, err := attempt(g, api.StartStrategy, `{"runID":"r","spec":{"data":{"timeframe":"1D"},
		"rebalance":{"every":"1M","weights":{"AAA":60}}}}`)
	g.requireError(err, api.RiskRejected, "every entry in AAA")

	// All of a capital of 20,000 is a fifth of the account, which the limits and so the backtest allow.
	perform(g, api.StartStrategy, "%s", onVolume(`"size":{"percentEquity":100}`, `,"capital":20000`))
	g.addDay(100, 2)
	g.addDay(100, 1)
	g.addDay(103, 1)
	if run := g.untilDay(33); *run.Drift != (api.Drift{BacktestPnl: 600, RunPnl: 600}) {
		t.Errorf("200 shares gained 3 each: %+v", run.Drift)
	}
}

func TestAPausedRunShowsInTheMetricsAndItsDrift(t *testing.T) {
	g := startOnAAA(t, "commissionPerOrder: 1")
	perform(g, api.StartStrategy, "%s", onVolume(`"size":{"units":10}`, `,"capital":2000,"maxDrawdownPct":2`))
	g.requireMetric(`tickside_runs{status="running"} 1`)
	for _, day := range [][2]int{{100, 2}, {100, 1}, {90, 3}, {90, 2}, {90, 1}, {95, 3}, {96, 1}} {
		g.addDay(float64(day[0]), day[1])
	}
	// Both lose 100 and 2 in fees. Only the backtest then gains 60, less 2.
	if run := g.untilDay(37); *run.Drift != (api.Drift{BacktestPnl: -44, RunPnl: -102, Difference: -58,
		Refusals: -58}) {
		t.Errorf("the drift is %+v", run.Drift)
	}
	g.requireMetric(`tickside_runs{status="paused"} 1`)
	g.requireMetric(`tickside_runs_late 0`)

	writeBars(t, g.dataDir, "AAA", []string{"not a bar\n"})
	g.until(func(run api.Run) bool { return len(run.Problems) > 0 })
	g.requireMetric(`tickside_runs_late 1`)
}

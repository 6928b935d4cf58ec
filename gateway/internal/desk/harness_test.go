package desk

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/config"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/paper"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/platform/jsonbind"
	"github.com/tickside/tickside/internal/trading/risk"
)

// TestMain fixes the model's seed; -rapid.seed=0 asks for a random one.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	slog.SetDefault(slog.New(slog.DiscardHandler))
	os.Exit(m.Run())
}

var number = decimal.RequireFromString

func price(text string) *api.Decimal { return new(number(text)) }

// wednesday is 11 March 2026.
var wednesday = time.Date(2026, 3, 11, 12, 0, 0, 0, time.UTC)

// tester is what *testing.T, *testing.B and *rapid.T share.
type tester interface {
	Helper()
	Fatalf(string, ...any)
	Cleanup(func())
}

// world is a desk with one account of 100,000 USD, on a real database. Prices have no spread
// unless one is set: stocks are at 100, EURUSD at 1.1 and USDJPY at 160.
type world struct {
	t      tester
	dir    string
	now    time.Time
	prices map[string]api.Decimal
	spread api.Decimal
	// commission is the paper broker's, in percent.
	commission api.Decimal
	// minuteBars are any symbol's history, for a review.
	minuteBars indicators.Bars
	// dailyBars are any symbol's history, for an ATR. unpriced is a symbol whose feed is down on paper.
	dailyBars indicators.Bars
	unpriced  string
	// delay is the age of every quote.
	delay     time.Duration
	policy    config.Policy
	ephemeral bool
	readOnly  bool
	key       string // the caller's

	// extend gives the broker optional interfaces.
	extend func(*script) broker.Broker

	store  *store.Store
	fake   *fake // nil on paper
	broker *script
	desk   *Desk
	ids    int
}

// onPaper starts a world on the paper broker.
func onPaper(t tester, setUp ...func(*world)) *world {
	dir, err := os.MkdirTemp("", "desk")
	w := &world{
		t: t, dir: dir, now: wednesday, policy: config.DefaultPolicy(), key: "agent",
		prices: map[string]api.Decimal{"EURUSD": number("1.1"), "USDJPY": number("160")},
	}
	w.must(err)
	t.Cleanup(func() { w.store.Close(); os.RemoveAll(dir) })
	w.broker = &script{
		faults: map[string][]fault{}, always: map[string]fault{}, before: map[string]func(){}, calls: map[string]int{},
	}
	for _, change := range setUp {
		change(w)
	}
	w.restart()
	return w
}

// onFake starts a world on a practice account at a broker that nets and has every feature.
func onFake(t tester, setUp ...func(*world)) *world {
	return onPaper(t, append([]func(*world){func(w *world) {
		w.fake = &fake{world: w, mode: api.Practice, can: paper.New(paper.Options{}).Capabilities("")}
	}}, setUp...)...)
}

// basic leaves a broker only plain orders, so that the gateway holds stops and triggers and resizes exits.
func basic(w *world) {
	can := &w.fake.can
	can.Stops, can.GTT, can.OCO, can.ReduceOnly = false, false, false, false
}

func live(w *world) {
	w.fake.mode, w.policy.Live, w.policy.Approval = api.Live, true, &risk.Approval{Never: true}
}

// everywhere runs a test on paper, and on brokers with and without features.
func everywhere(t *testing.T, test func(*world), setUp ...func(*world)) {
	t.Parallel()
	t.Run("paper", func(t *testing.T) { test(onPaper(t, setUp...)) })
	t.Run("full", func(t *testing.T) { test(onFake(t, setUp...)) })
	t.Run("basic", func(t *testing.T) { test(onFake(t, append(setUp, basic)...)) })
}

// restart leaves nothing of the old process but its directory.
func (w *world) restart() {
	if w.store != nil {
		w.must(w.store.Close())
	}
	now, driver := func() time.Time { return w.now }, "fake"
	w.store, w.broker.Broker = store.New(w.dir), w.fake
	if w.fake == nil {
		driver, w.broker.Broker = "paper", paper.New(paper.Options{
			Key: "main", Cash: number("100000"), Currency: "USD", Store: w.store, Prices: w, Now: now,
			HoldTriggers: w.readOnly, CommissionPct: w.commission,
		})
	}
	var behind broker.Broker = w.broker
	if keeper, ok := w.broker.Broker.(broker.LossKeeper); ok {
		behind = struct {
			*script
			broker.LossKeeper
		}{w.broker, keeper}
	}
	if w.extend != nil {
		behind = w.extend(w.broker)
	}
	w.desk = New(Options{
		Store: w.store, Now: now, Ephemeral: w.ephemeral, ReadOnly: w.readOnly, Accounts: []Account{
			{Key: "main", Driver: driver, Broker: behind, Policy: w.policy},
		},
		DailyBars: func(context.Context, string, int) (indicators.Bars, error) { return w.dailyBars, nil },
	})
	w.desk.pause, w.desk.priceWait = 0, time.Minute
}

func (w *world) market(symbol string) broker.InstrumentQuote {
	symbol = strings.ToUpper(symbol)
	one, last := number("1"), number("100")
	if set, ok := w.prices[symbol]; ok {
		last = set
	}
	terms := api.Instrument{
		Symbol: symbol, AssetClass: api.Stock, Currency: "USD", Tick: number("0.01"), Step: one, MinQuantity: one,
		LotSize: one, Leverage: one,
	}
	if len(symbol) == len("EURUSD") {
		terms = api.Instrument{
			Symbol: symbol, AssetClass: api.Forex, BaseCurrency: symbol[:3], Currency: symbol[3:],
			Tick: number("0.00001"), Pip: number("0.0001"),
			Step: number("1000"), MinQuantity: number("1000"), LotSize: number("100000"), Leverage: number("50"),
		}
	}
	underlying, contract, _ := strings.Cut(symbol, ":")
	if kind, strike, isOption := strings.Cut(contract, "@"); isOption { // such as ABC:PUT@95
		terms.AssetClass, terms.Step, terms.MinQuantity, terms.LotSize = api.Option, number("100"), number("100"),
			number("100")
		terms.Option = &api.OptionTerms{
			Underlying: underlying, Type: api.OptionType(strings.ToLower(kind)), Strike: number(strike),
			Expiration: "2026-03-20", ExpiresAt: wednesday.AddDate(0, 0, 9),
		}
	}
	if terms.Currency == "JPY" {
		terms.Tick, terms.Pip = number("0.001"), number("0.01")
	}
	if symbol == "UNTICKED" {
		terms.Tick = decimal.Zero
	}
	return broker.InstrumentQuote{
		Instrument: terms, Rate: one, Quote: api.Quote{
			Symbol: symbol, Timestamp: w.now.Add(-w.delay), Last: last, Bid: last, Ask: last.Add(w.spread),
		},
	}
}

// PriceHistory gives the paper broker one bar, at the current price.
func (w *world) PriceHistory(_ context.Context, symbol string, _ int64) (feed.PriceHistory, error) {
	if symbol == w.unpriced {
		return feed.PriceHistory{}, api.Errorf(api.BrokerUnavailable, "the feed is down")
	}
	market := w.market(symbol)
	last := []float64{market.Quote.Last.InexactFloat64()}
	return feed.PriceHistory{Instrument: market.Instrument, Quote: market.Quote, Timeframe: api.Timeframe{Seconds: 1},
		Bars: indicators.Bars{
			Time: []int64{market.Quote.Timestamp.Unix()}, Open: last, High: last, Low: last, Close: last, Volume: last,
		}}, nil
}

// jump changes a price a second from now, with no gateway looking.
func (w *world) jump(symbol, to string) {
	w.now, w.prices[symbol] = w.now.Add(time.Second), number(to)
	if w.fake != nil {
		w.fake.match()
	}
}

// move changes a price, and wait the time; after each the watcher looks once.
func (w *world) move(symbol, to string)    { w.jump(symbol, to); w.look() }
func (w *world) wait(length time.Duration) { w.now = w.now.Add(length); w.look() }

func (w *world) look() {
	_ = w.desk.Poll(context.Background(), "main") // the watcher only logs a failure
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatalf("%v (%v)", err, api.AsError(err).Unwrap())
	}
}

// same compares values as they print, with spaces between them and "-" for nil.
func (w *world) same(want string, values ...any) {
	w.t.Helper()
	shown := make([]string, len(values))
	for i, value := range values {
		if flag, ok := value.(*bool); ok && flag != nil {
			value = *flag
		}
		shown[i] = strings.ReplaceAll(fmt.Sprint(value), "<nil>", "-")
	}
	if got := strings.Join(shown, " "); got != want {
		w.t.Fatalf("got %q, want %q", got, want)
	}
}

func (w *world) mentions(text, part string) {
	w.t.Helper()
	if !strings.Contains(text, part) {
		w.t.Fatalf("%q does not mention %q", text, part)
	}
}

// reply is what a call gave.
type reply[Out any] struct {
	w   *world
	out *Out
	err error
}

func (r reply[Out]) ok() *Out {
	r.w.t.Helper()
	r.w.must(r.err)
	return r.out
}

func (r reply[Out]) fails(code api.Code, mention string) api.Error {
	r.w.t.Helper()
	if r.err == nil || api.AsError(r.err).Code != code {
		r.w.t.Fatalf("got %+v and %v, want %s", r.out, r.err, code)
	}
	r.w.mentions(api.AsError(r.err).Message, mention)
	return *api.AsError(r.err)
}

func rulesOf(violations []api.Violation) string {
	var rules []string
	for _, violation := range violations {
		rules = append(rules, violation.Rule)
	}
	slices.Sort(rules)
	return strings.Join(rules, " ")
}

// breaks wants a refusal for exactly those rules, in alphabetical order.
func (r reply[Out]) breaks(rules string) {
	r.w.t.Helper()
	r.w.same(rules, rulesOf(r.fails(api.RiskRejected, "").Violations))
}

// decode reads arguments written "name=value name=value" as the server reads JSON.
func decode[In any](arguments string) (*In, error) {
	fields := map[string]any{}
	for _, word := range strings.Fields(arguments) {
		if name, value, valued := strings.Cut(word, "="); valued {
			fields[name] = value
		} else {
			fields[name] = true
		}
	}
	return jsonbind.Decode[In]([]byte(store.Document(fields)), nil)
}

func call[In, Out any](w *world, method func(*Desk, context.Context, *In) (*Out, error), arguments string) reply[Out] {
	request, err := decode[In](arguments)
	if err != nil {
		return reply[Out]{w, nil, err}
	}
	out, err := method(w.desk, api.WithCaller(context.Background(), api.Caller{Key: w.key, Surface: api.REST}), request)
	return reply[Out]{w, out, err}
}

// spell expands "buy 10 ABC limit=99 stop=101 stopLoss=95". Without the word "anonymous" or an id, it adds a new id.
func (w *world) spell(order string) string {
	words := strings.Fields(order)
	size, rest := words[1], " "+strings.Join(words[3:], " ")
	if !strings.Contains(size, "=") {
		size = "quantity=" + size
	}
	switch limit, stop := strings.Contains(rest, " limit="), strings.Contains(rest, " stop="); {
	case limit && stop:
		rest += " type=stopLimit"
	case limit:
		rest += " type=limit"
	case stop:
		rest += " type=stop"
	}
	w.ids++
	if !strings.Contains(rest, " anonymous") && !strings.Contains(rest, " id=") {
		rest += fmt.Sprint(" id=order-", w.ids)
	}
	rest = strings.NewReplacer(" limit=", " limitPrice=", " stop=", " stopPrice=", " id=", " clientOrderID=",
		" anonymous", "").Replace(rest)
	return "side=" + words[0] + " " + size + " symbol=" + words[2] + rest
}

type orderReply = reply[api.Order]

func (w *world) place(order string) orderReply { return call(w, (*Desk).PlaceOrder, w.spell(order)) }
func (w *world) gtt(arguments string) orderReply {
	return call(w, (*Desk).PlaceGTTOrder, arguments)
}
func (w *world) close(arguments string) orderReply { return call(w, (*Desk).ClosePosition, arguments) }
func (w *world) modify(id, arguments string) orderReply {
	return call(w, (*Desk).ModifyOrder, "orderID="+id+" "+arguments)
}
func (w *world) cancel(ids string) reply[api.Cancellation] {
	return call(w, (*Desk).CancelOrder, "orderID="+ids)
}
func (w *world) protect(arguments string) reply[api.PositionChange] {
	return call(w, (*Desk).ModifyPosition, arguments)
}
func (w *world) halt()   { call(w, (*Desk).HaltTrading, "reason=testing").ok() }
func (w *world) resume() { call(w, (*Desk).ResumeTrading, "").ok() }

func (w *world) approve(id string) orderReply {
	defer func(key string) { w.key = key }(w.key)
	w.key = "operator"
	return call(w, (*Desk).ApproveOrder, "orderID="+id)
}

func (w *world) status() api.AccountStatus {
	return call(w, (*Desk).GetSystemStatus, "").ok().Accounts[0]
}

func (w *world) orders(arguments string) []api.Order {
	w.t.Helper()
	return call(w, (*Desk).GetOrders, arguments).ok().Orders
}

// order finds an order by the caller's id.
func (w *world) order(id string) api.Order {
	w.t.Helper()
	found := w.orders("clientOrderID=" + id)
	w.same("1", len(found))
	return found[0]
}

func (w *world) positions() []api.Position {
	w.t.Helper()
	return call(w, (*Desk).GetPositions, "").ok().Positions
}

// holds wants the positions, each "side quantity symbol stop target", with commas between; "flat" for none.
func (w *world) holds(want string) {
	w.t.Helper()
	var shown []string
	for _, p := range w.positions() {
		shown = append(shown, fmt.Sprintf("%s %s %s %v %v", p.Side, p.Quantity, p.Symbol, p.StopLoss, p.TakeProfit))
	}
	w.same(want, cmp.Or(strings.Join(shown, ", "), "flat"))
}

// judge wants check_safety and place_order both to find exactly those rules broken,
// and only the second to send anything.
func (w *world) judge(order, rules string) {
	w.t.Helper()
	sent := w.broker.calls["Place"]
	check := call(w, (*Desk).CheckSafety, w.spell(order)).ok()
	w.same(fmt.Sprint(rules, " ", rules == "", " ", sent), rulesOf(check.Violations), check.Passed,
		w.broker.calls["Place"])
	if placed := w.place(order); rules == "" {
		w.same(check.Quantity.String(), placed.ok().Quantity)
	} else {
		placed.breaks(rules)
		w.same(fmt.Sprint(sent), w.broker.calls["Place"])
	}
}

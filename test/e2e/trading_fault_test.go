package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tickside/tickside/api/decimal"
)

// lossyHop forwards to a server that may move, and drops a share of the replies after the server has acted.
type lossyHop struct {
	url     string
	target  atomic.Pointer[url.URL]
	dropped atomic.Int64
}

func newLossyHop(t *testing.T, seed uint64, share float64) *lossyHop {
	hop := &lossyHop{}
	var mutex sync.Mutex
	random := rand.New(rand.NewPCG(seed, 0))
	front := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite:  func(r *httputil.ProxyRequest) { r.SetURL(hop.target.Load()) },
		ErrorLog: log.New(io.Discard, "", 0),
		ModifyResponse: func(response *http.Response) error {
			mutex.Lock()
			defer mutex.Unlock()
			if strings.HasSuffix(response.Request.URL.Path, "_order") && random.Float64() < share {
				hop.dropped.Add(1)
				return io.ErrUnexpectedEOF
			}
			return nil
		},
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	})
	t.Cleanup(front.Close)
	hop.url = front.URL
	return hop
}

func (h *lossyHop) pointAt(s *server) { h.target.Store(&url.URL{Scheme: "http", Host: s.address()}) }

// exactly decodes a reply without passing its numbers through float64.
func exactly[Value any](r reply) (value Value) {
	r.t.Helper()
	if err := json.NewDecoder(bytes.NewReader([]byte(r.ok().body))).Decode(&value); err != nil {
		r.t.Fatal(err)
	}
	return value
}

type bookedFill struct {
	Type, Side, OrderID         string
	Quantity, Price, Commission decimal.Decimal
}

func allFills(t *testing.T, s *server) (fills []bookedFill) {
	type page struct {
		Transactions []bookedFill
		Cursor       string
		More         bool
	}
	for next := (page{More: true}); next.More; {
		next = exactly[page](s.tool(t, "get_transactions", object{"since": next.Cursor, "limit": 1000}))
		for _, transaction := range next.Transactions {
			if transaction.Type == "fill" {
				fills = append(fills, transaction)
			}
		}
	}
	return fills
}

// fillFollower reads fills from /events, and reconnects with Last-Event-ID whenever its sidecar is killed.
type fillFollower struct {
	mutex      sync.Mutex
	quantities []string
}

func followFills(t *testing.T, sidecar *lossyHop) *fillFollower {
	f := &fillFollower{}
	var group sync.WaitGroup
	t.Cleanup(group.Wait)
	group.Go(func() {
		for lastID := "0"; t.Context().Err() == nil; time.Sleep(10 * time.Millisecond) {
			address := sidecar.target.Load().String() + "/events?types=fill"
			request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
			request.Header.Set("Last-Event-ID", lastID)
			if response, err := http.DefaultClient.Do(request); err == nil {
				lastID = f.read(response.Body, lastID)
				response.Body.Close()
			}
		}
	})
	return f
}

// read returns the id of the last whole event.
func (f *fillFollower) read(stream io.Reader, lastID string) string {
	for lines := bufio.NewScanner(stream); lines.Scan(); {
		var fill struct {
			ID       string
			Quantity decimal.Decimal
		}
		data, isData := strings.CutPrefix(lines.Text(), "data: ")
		if isData && json.Unmarshal([]byte(data), &fill) == nil && fill.ID != "" {
			f.mutex.Lock()
			f.quantities = append(f.quantities, fill.Quantity.String())
			f.mutex.Unlock()
			lastID = fill.ID
		}
	}
	return lastID
}

func (f *fillFollower) seen() []string {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return slices.Clone(f.quantities)
}

// insist repeats an order, as a careful script would, until it has a definite answer.
func insist(t *testing.T, sidecarURL string, order object) (outcome string) {
	for t.Context().Err() == nil {
		r, err := tryRequest(t, http.MethodPost, sidecarURL+"/tools/place_order", order)
		var answer struct{ Status, Code, ClientOrderID string }
		if err == nil && json.Unmarshal([]byte(r.body), &answer) == nil {
			if r.status < 500 && answer.Status != "unknown" {
				return answer.Status + answer.Code
			}
			if answer.Code == "outcome_unknown" {
				if answer.ClientOrderID == "" {
					t.Errorf("an unknown outcome has no id: %s", r.body)
				}
				order["clientOrderID"] = answer.ClientOrderID
			}
		}
		time.Sleep(10 * time.Millisecond)
	}
	return "abandoned"
}

func TestNoOrderIsDoubledOrLostUnderFaults(t *testing.T) {
	t.Parallel()
	const orders, clients, kills, startingCash = 1200, 12, 12, 1_000_000_000
	dir := t.TempDir()
	config := writeFile(t, dir, "config.yaml", fmt.Sprintf(`
accounts:
  - {key: paper, driver: paper, cash: %d, commissionPerOrder: 0.25, limits: {maxOrdersPerMinute: 100000}}
`, startingCash))
	outer, inner := newLossyHop(t, 1, 0.1), newLossyHop(t, 2, 0.1)
	hops := []*lossyHop{inner, outer}
	commands := [][]string{
		{"gateway", "--gateway-token", "shared", "--state-dir", dir, "--config", config},
		{"serve", "--enable-write", "--gateway", inner.url, "--gateway-token", "shared"},
	}
	roles := make([]*server, 2)
	run := func(role int) {
		roles[role] = start(t, commands[role]...)
		hops[role].pointAt(roles[role])
	}
	run(0)
	run(1)
	follower := followFills(t, outer)
	if got := insist(t, roles[1].url, object{"symbol": "DEMO-COIN", "side": "buy", "quantity": 200,
		"clientOrderID": "stock-to-sell"}); got != "filled" {
		t.Fatalf("the first order: %s", got)
	}

	// Each order has a quantity of its own, by which its fills are told apart even when it has no id.
	quantityOf := func(i int) decimal.Decimal { return decimal.New(int64(i+1), -4) }
	outcomes := make([]string, orders)
	var taken, answered atomic.Int64
	var group sync.WaitGroup
	t.Cleanup(group.Wait)
	for range clients {
		group.Go(func() {
			for i := int(taken.Add(1) - 1); i < orders; i = int(taken.Add(1) - 1) {
				order := object{
					"symbol": "DEMO-COIN",
					"side":   []string{"buy", "sell", "buy"}[i%3], "quantity": json.Number(quantityOf(i).String()),
				}
				if i%4 != 0 {
					order["clientOrderID"] = fmt.Sprint("order-", i)
				}
				outcomes[i] = insist(t, outer.url, order)
				answered.Add(1)
			}
		})
	}
	random := rand.New(rand.NewPCG(3, 0))
	for kill := range kills {
		due := int64((kill*orders + random.IntN(orders)) / (kills + 1))
		eventually(t, "more orders are answered", func() bool { return answered.Load() >= due })
		time.Sleep(time.Duration(random.IntN(3000)) * time.Microsecond)
		roles[kill%2].kill()
		run(kill % 2)
	}
	group.Wait()

	cash, held, fillsOf := decimal.NewFromInt(startingCash), decimal.Zero, map[string]int{}
	var recorded []string
	for _, fill := range allFills(t, roles[1]) {
		recorded = append(recorded, fill.Quantity.String())
		signed := fill.Quantity
		if fill.Side != "buy" {
			signed = signed.Neg()
		}
		cash, held = cash.Sub(signed.Mul(fill.Price)).Sub(fill.Commission), held.Add(signed)
		fillsOf[fill.Quantity.String()]++
	}
	eventually(t, "the stream catches up", func() bool { return len(follower.seen()) >= len(recorded) })
	if !slices.Equal(follower.seen(), recorded) {
		t.Errorf("the stream's %d fills are not the ledger's %d in order", len(follower.seen()), len(recorded))
	}
	tally := map[string]int{}
	for i, outcome := range outcomes {
		tally[outcome]++
		got := fillsOf[quantityOf(i).String()]
		switch outcome {
		case "filled", "possible_duplicate": // the second is a retry, with no id, of an order that went through
			if got != 1 {
				t.Errorf("order %d was answered %s, and has %d fills", i, outcome, got)
			}
		case "broker_rejected": // killed between the ledger and the broker
			if got != 0 {
				t.Errorf("order %d was reported never placed, and has %d fills", i, got)
			}
		default:
			t.Errorf("order %d was answered %s", i, outcome)
		}
	}
	balances := exactly[struct{ Cash decimal.Decimal }](roles[1].tool(t, "get_account_balances", "{}"))
	positions := exactly[struct {
		Positions []struct{ Quantity decimal.Decimal }
	}](roles[1].tool(t, "get_positions", "{}")).Positions
	if !balances.Cash.Equal(cash) || len(positions) != 1 || !positions[0].Quantity.Equal(held) {
		t.Errorf("the account has cash %s and positions %v; its fills come to %s and %s",
			balances.Cash, positions, cash, held)
	}
	if open := roles[1].tool(t, "get_orders", object{"status": "open"}).ok().at("orders.0"); open != nil {
		t.Errorf("an order is still undecided: %v", open)
	}
	if tally["broker_rejected"] > kills || inner.dropped.Load() < 50 || outer.dropped.Load() < 50 {
		t.Errorf("%v after %d kills, and %d and %d dropped replies",
			tally, kills, inner.dropped.Load(), outer.dropped.Load())
	}
	t.Logf("%v; replies dropped: %d and %d", tally, inner.dropped.Load(), outer.dropped.Load())
}

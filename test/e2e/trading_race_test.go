package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
)

// At 100 a share, each order ties up 4,000 of the 25,000 that one symbol may: six fit, and a seventh does not.
const (
	contenders = 50
	thatFit    = 6
	flatBars   = "time,open,high,low,close,volume\n1700000000,100,100,100,100,1\n1700086400,100,100,100,100,1\n"
)

// contender i is a market or a resting order, and every fifth repeats an id that the other process also gets.
func contender(i int) object {
	order := object{"symbol": "FLAT", "side": "buy", "quantity": 40, "clientOrderID": fmt.Sprint("order-", i)}
	if i%10 < 2 {
		order["clientOrderID"] = fmt.Sprint("twin-", i/10)
	} else if i%3 == 0 {
		order["type"], order["limitPrice"] = "limit", 99.99
	}
	return order
}

func checkOnlySixPassed(t *testing.T, replies []string, ledger string) {
	t.Helper()
	for _, reply := range replies {
		if !strings.Contains(reply, `"status":"filled"`) && !strings.Contains(reply, `"status":"accepted"`) &&
			!strings.Contains(reply, "maxPositionPct") {
			t.Errorf("neither placed nor refused by the limit: %.300s", reply)
		}
	}
	orders := dig(decode(t, ledger), "orders").([]any)
	placed := 0
	for _, order := range orders {
		if dig(order, "status") != "rejected" {
			placed++
		}
	}
	if distinct := contenders - contenders/10; len(replies) != contenders || len(orders) != distinct ||
		placed != thatFit {
		t.Errorf("%d replies, %d orders in the ledger and %d placed; want %d, %d and %d",
			len(replies), len(orders), placed, contenders, distinct, thatFit)
	}
}

func TestTwoSidecarsCannotJointlyPassALimit(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	writeFile(t, data, "FLAT.csv", flatBars)
	gateway := start(t, "gateway", "--gateway-token", "shared", "--state-dir", t.TempDir(), "--data", data)
	var sidecars [2]*server
	for i := range sidecars {
		sidecars[i] = start(t, "serve", "--enable-write", "--gateway", gateway.url, "--gateway-token", "shared")
	}
	replies := make([]string, contenders)
	var group sync.WaitGroup
	for i := range replies {
		group.Go(func() {
			r, err := tryRequest(t, http.MethodPost, sidecars[i%2].url+"/tools/place_order", contender(i))
			replies[i] = fmt.Sprint(r.body, err)
		})
	}
	group.Wait()
	checkOnlySixPassed(t, replies, sidecars[0].tool(t, "get_orders", object{"limit": 100}).ok().body)
}

func TestTwoStdioProcessesShareOneAccount(t *testing.T) {
	t.Parallel()
	data, state := t.TempDir(), t.TempDir()
	writeFile(t, data, "FLAT.csv", flatBars)
	var lines [2]strings.Builder
	for i := range contenders {
		lines[i%2].WriteString(strings.Replace(toolCall(t, "place_order", contender(i)), `"id":1`,
			fmt.Sprint(`"id":`, i), 1) + "\n")
	}
	var outputs [2]outcome
	var group sync.WaitGroup
	for i := range outputs { // both also race to create the database
		group.Go(func() {
			outputs[i] = run(t, lines[i].String(), "mcp", "--enable-write", "--state-dir", state, "--data", data)
		})
	}
	group.Wait()
	replies := strings.Split(strings.TrimSpace(outputs[0].stdout+outputs[1].stdout), "\n")
	checkOnlySixPassed(t, replies,
		run(t, "", "call", "get_orders", `{"limit":100}`, "--json", "--state-dir", state, "--data", data).stdout)
}

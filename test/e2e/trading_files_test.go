package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// flatDailyBars is a bar file with one flat bar a day, from Monday 8 January 2024.
func flatDailyBars(closes ...float64) string {
	var text strings.Builder
	text.WriteString("date,open,high,low,close\n")
	for i, price := range closes {
		date := time.Date(2024, 1, 8+i, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
		fmt.Fprintf(&text, "%s,%[2]g,%[2]g,%[2]g,%[2]g\n", date, price)
	}
	return text.String()
}

func TestADamagedBarFileMovesNoMoney(t *testing.T) {
	t.Parallel()
	data, other, state := t.TempDir(), t.TempDir(), t.TempDir()
	whole := flatDailyBars(50, 52, 80, 100)
	writeFile(t, data, "AAA.csv", whole)
	writeFile(t, other, "AAA.csv", flatDailyBars(40, 40, 40, 40, 40))
	s := start(t, "serve", "--enable-write", "--data", data, "--state-dir", state)
	s.tool(t, "place_order", `{"symbol":"AAA","side":"buy","quantity":200,"stopLoss":95}`).ok()

	// The server owns the account, so a read under another folder gets the server's prices.
	read := run(t, "", "call", "get_positions", "--json", "--data", other, "--state-dir", state)
	hasMembers(t, decode(t, read.stdout), object{"positions.0.currentPrice": 100, "positions.0.protected": true})
	s.kill()
	read = run(t, "", "call", "get_positions", "--data", other, "--state-dir", state)
	if !strings.Contains(read.stdout, "different series") {
		t.Errorf("a read under another folder gave %+v", read)
	}
	s = start(t, "serve", "--enable-write", "--data", data, "--state-dir", state)
	writeFile(t, data, "AAA.csv", flatDailyBars(50, 52))
	s.tool(t, "close_position", `{"symbol":"AAA"}`).fails(422, "broker_rejected", "cut short")
	writeFile(t, data, "AAA.csv", whole)
	s.tool(t, "close_position", `{"symbol":"AAA"}`).ok()

	writeFile(t, data, "AAA.csv", flatDailyBars(50, 52))
	s.tool(t, "place_order", `{"symbol":"AAA","side":"buy","quantity":400}`).fails(422, "bad_data", "cut short")
	s.tool(t, "get_account_balances", `{}`).shows(object{"equity": 100000})
}

func TestLossLimitsFollowTheClockOfABarFile(t *testing.T) {
	t.Parallel()
	data, closes := t.TempDir(), []float64{100, 100, 100}
	add := func(more ...float64) {
		closes = append(closes, more...)
		writeFile(t, data, "AAA.csv", flatDailyBars(closes...))
	}
	add()
	s := start(t, "serve", "--enable-write", "--data", data)
	buy := func() reply {
		id := fmt.Sprint("buy-", len(closes))
		return s.tool(t, "place_order", object{
			"symbol": "AAA", "side": "buy", "quantity": 200, "stopLoss": 94, "clientOrderID": id,
		})
	}
	for range 3 { // 1,200 a week
		buy().ok()
		add(94, 100, 100, 100, 100, 100, 100)
	}
	buy().ok()
	add(80, 100)
	s.tool(t, "system_status", `{}`).shows(object{"halted": false})

	buy().ok()
	add(82) // the week's two losses come to 7.9%
	buy().fails(422, "risk_rejected", "until a bar of 2024-02-04T00:00:00Z")
	s.tool(t, "system_status", `{}`).shows(object{"halted": true})
	add(100, 100)
	s.tool(t, "system_status", `{}`).shows(object{"halted": false})
}

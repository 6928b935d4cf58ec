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

	if read := run(t, "", "call", "get_positions", "--data", other, "--state-dir", state); !strings.Contains(read.stdout, "another series") {
		t.Errorf("a read under another folder gave %+v", read)
	}
	writeFile(t, data, "AAA.csv", flatDailyBars(50, 52))
	s.tool(t, "close_position", `{"symbol":"AAA"}`).fails(422, "broker_rejected", "cut short")
	writeFile(t, data, "AAA.csv", whole)
	s.tool(t, "close_position", `{"symbol":"AAA"}`).ok()

	writeFile(t, data, "AAA.csv", flatDailyBars(50, 52))
	s.tool(t, "place_order", `{"symbol":"AAA","side":"buy","quantity":400}`).fails(422, "bad_data", "cut short")
	s.tool(t, "get_account_balances", `{}`).shows(object{"equity": 100000})
}

package paper_test

import (
	"strings"
	"testing"
)

// Each case starts flat at 100. A line is an order, or a bar as "open high low close".
func TestBarsFillOrders(t *testing.T) {
	for _, c := range []struct{ name, script, fills string }{
		{"a limit waits", "buy 10 ABC limit=95; 100 101 95.01 100", ""},
		{"a limit fills when touched", "buy 10 ABC limit=95; 100 101 95 100", "buy 10 at 95"},
		{"a limit takes a better open", "buy 10 ABC limit=95; 90 96 89 96", "buy 10 at 90"},
		{"a marketable limit takes the quote", "buy 10 ABC limit=105", "buy 10 at 100"},
		{"a stop fills at its level", "buy 10 ABC stop=105; 100 106 99 100", "buy 10 at 105"},
		{"a stop gaps to the open", "buy 10 ABC stop=105; 110 111 104 106", "buy 10 at 110"},
		{"a short's stop gaps", "sellShort 10 ABC sl=105; 110 111 104 106",
			"sellShort 10 at 100, buyToCover 10 at 110 stopLoss"},
		{"a target fills", "buy 10 ABC sl=95 tp=110; 100 112 96 100", "buy 10 at 100, sell 10 at 110 takeProfit"},
		{"an open beyond the target", "buy 10 ABC sl=95 tp=110; 115 116 94 96",
			"buy 10 at 100, sell 10 at 115 takeProfit"},
		{"an open beyond a short's target", "sellShort 10 ABC sl=105 tp=90; 85 106 84 104",
			"sellShort 10 at 100, buyToCover 10 at 85 takeProfit"},
		{"the stop wins", "buy 10 ABC sl=95 tp=101; 100 112 94 111", "buy 10 at 100, sell 10 at 95 stopLoss"},
		{"the stop wins over a resting close", "buy 10 ABC sl=95; sell 10 ABC limit=101; 100 112 94 111",
			"buy 10 at 100, sell 10 at 95 stopLoss"},
		{"the stop wins an OCO", "buy 10 ABC; sell 4 ABC oco sl=95 tp=101; 100 112 94 111",
			"buy 10 at 100, sell 4 at 95 stopLoss"},
		{"a stop on the entry's bar", "buy 10 ABC limit=98 sl=95; 100 101 94 100",
			"buy 10 at 98, sell 10 at 95 stopLoss"},
		{"a breakout's stop on its bar", "buy 10 ABC stop=102 sl=97; 100 103 96 103",
			"buy 10 at 102, sell 10 at 97 stopLoss"},
		{"a breakout's target on its bar", "buy 10 ABC stop=102 tp=105; 100 106 99 101",
			"buy 10 at 102, sell 10 at 105 takeProfit"},
		{"a high that may precede the entry", "buy 10 ABC limit=95 tp=99; 100 101 94 96", "buy 10 at 95"},
		{"a low that may precede the short", "sellShort 10 ABC limit=105 tp=101; 100 106 99 104",
			"sellShort 10 at 105"},
		{"a close beyond the target", "buy 10 ABC limit=95 tp=99; 100 101 94 99.5",
			"buy 10 at 95, sell 10 at 99 takeProfit"},
		{"an entry that gaps past its stop", "buy 10 ABC limit=98 sl=95; 90 99 89 99",
			"buy 10 at 90, sell 10 at 90 stopLoss"},
		{"a stop-limit within its limit", "buy 10 ABC stop=102 limit=103; 100 105 99 104", "buy 10 at 102"},
		{"a stop-limit's stop on its bar", "buy 10 ABC stop=102 limit=103 sl=97; 100 105 96 104",
			"buy 10 at 102, sell 10 at 97 stopLoss"},
		{"a stop-limit gaps past its limit", "buy 10 ABC stop=102 limit=103; 105 106 104 105", ""},
		{"and stays triggered", "buy 10 ABC stop=102 limit=103; 105 106 104 105; 101 101 100 100", "buy 10 at 101"},
		{"a stop-limit ignores a low before its trigger", "buy 10 ABC stop=104 limit=102; 100 105 99 105", ""},
		{"the nearer level comes first", "buy 1 ABC limit=90; buy 10 ABC sl=95; 100 100 89 92",
			"buy 10 at 100, sell 10 at 95 stopLoss, buy 1 at 90"},
		{"the stop covers what was added", "buy 10 ABC sl=95; buy 5 ABC limit=97; 100 100 94 96",
			"buy 10 at 100, buy 5 at 97, sell 15 at 95 stopLoss"},
		{"the bar before the order", "100 120 80 100; buy 10 ABC limit=95; buy 1 ABC sl=90 tp=110", "buy 1 at 100"},
		{"IOC does not rest", "buy 10 ABC limit=95 tif=ioc; 90 90 90 90", ""},
		{"a day order has the next bar", "buy 10 ABC limit=95 tif=day; 100 100 95 99", "buy 10 at 95"},
		{"and no more", "buy 10 ABC limit=95 tif=day; 100 100 96 99; 90 90 90 90", ""},
		{"its stop outlasts the day", "buy 10 ABC sl=95 tif=day; 100 100 96 99; 99 99 99 99; 99 99 90 90",
			"buy 10 at 100, sell 10 at 95 stopLoss"},
		{"exits shrink", "buy 10 ABC; sell 8 ABC limit=102; sell 8 ABC limit=104; 100 105 100 105",
			"buy 10 at 100, sell 8 at 102, sell 2 at 104"},
		{"an exit dies with its position",
			"buy 10 CFD; sell 10 CFD limit=105 closes=1; sell 10 CFD; buy 3 CFD; 100 110 100 110",
			"buy 10 at 100, sell 10 at 100, buy 3 at 100"},
		{"a reversal drops the old exits", "buy 10 CFD sl=95 tp=105; sell 15 CFD; 100 110 90 100",
			"buy 10 at 100, sell 10 at 100, sell 5 at 100"},
	} {
		for _, looking := range []bool{true, false} {
			t.Run(c.name, func(t *testing.T) {
				w, symbol := newFixture(t), "ABC"
				if strings.Contains(c.script, "CFD") {
					symbol = "CFD"
				}
				w.list(symbol, "100")
				for line := range strings.SplitSeq(c.script, "; ") {
					if strings.Contains(line, symbol) {
						w.place(line)
					} else {
						w.bars(symbol, line)
						if looking {
							w.account()
						}
					}
				}
				w.wantFills(c.fills)
			})
		}
	}
}

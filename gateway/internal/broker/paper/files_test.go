package paper_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/marketdata/files"
	"github.com/tickside/tickside/internal/trading/barfile"
)

// flat gives a bar with no range at each price.
func flat(prices ...string) (bars []string) {
	for _, at := range prices {
		bars = append(bars, strings.Repeat(at+" ", 4))
	}
	return bars
}

// replace writes a symbol's file anew, and returns what puts the old one back.
func (w *fixture) replace(symbol string, bars ...string) (restore func()) {
	old := w.rows[symbol]
	w.rows[symbol] = nil
	w.bars(symbol, bars...)
	return func() {
		w.rows[symbol] = old
		w.bars(symbol)
	}
}

// redate changes part of the date of a file's last row.
func (w *fixture) redate(symbol, from, to string) {
	last := &w.rows[symbol][len(w.rows[symbol])-1]
	*last = strings.Replace(*last, from, to, 1)
	w.bars(symbol)
}

// wantPrice checks the first position's price, and that its priceProblem has that text, or is empty for none.
func (w *fixture) wantPrice(price, problem string) {
	w.Helper()
	p := w.account().Positions[0]
	w.Is(price, p.CurrentPrice)
	if !strings.Contains(p.PriceProblem, problem) || problem == "" && p.PriceProblem != "" {
		w.Fatalf("the price problem is %q, want %q", p.PriceProblem, problem)
	}
}

func TestAnArtefactMovesNoMoneyAndSkipsNoStop(t *testing.T) {
	past := []string{"50", "52", "80", "100", "100"}
	for name, c := range map[string]struct {
		bars    []string
		problem string
	}{
		"cut short":      {flat("50", "52"), "cut short"},
		"cut by one row": {flat(past[:4]...), "cut short"},
		"a row of zeros": {flat(append(past, "0")...), "no usable prices"},
		"a low of zero":  {append(flat(past...), "100 100 0 100"), "no usable prices"},
		"a negative low": {append(flat(past...), "100 100 -1 100"), "0 or less"},
		"an odd factor":  {flat("22", "22.88", "35.2", "44", "44", "44"), "0.44 times"},
		"only the past":  {flat("25", "26", "40", "50", "100"), "0.5 times"},
		"another series": {flat("40", "40", "40", "40", "40", "40"), "different series"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newFixture(t)
			w.bars("ABC", flat(past...)...)
			w.place("buy 10 ABC sl=95 tp=150")
			w.place("buy 1 ABC limit=60")
			restore := w.replace("ABC", c.bars...)
			w.wantPrice("100", c.problem)
			w.wantBalances("99000", "100000", "1000")
			w.refused("sell 10 ABC", api.BrokerUnavailable, c.problem)
			w.Fails(w.protect(price("45"), nil), api.BrokerUnavailable, c.problem)
			_, err := w.broker().InstrumentQuote(t.Context(), "ABC")
			w.Fails(err, api.BadData, c.problem)
			restore()
			w.wantPrice("100", "")
			w.bars("ABC", "100 100 94 100")
			w.wantFills("buy 10 at 100, sell 10 at 95 stopLoss")
		})
	}
}

func TestARowOfZerosIsPassedOver(t *testing.T) {
	w := newFixture(t)
	w.list("ABC", "100")
	w.place("buy 10 ABC sl=95")
	w.bars("ABC", flat("0", "101")...)
	w.wantPrice("101", "")
	w.bars("ABC", "0 0 0 0", "100 100 94 100")
	w.wantFills("buy 10 at 100, sell 10 at 95 stopLoss")
}

func TestAFlatAccountDoesNotBuyAtAnOldPrice(t *testing.T) {
	w := newFixture(t)
	w.bars("ABC_1d", flat("50", "52", "54", "100")...)
	w.place("buy 1 ABC")
	w.place("sell 1 ABC")
	restore := w.replace("ABC_1d", flat("50", "52", "54")...)
	w.refused("buy 400 ABC", api.BrokerUnavailable, "cut short")
	w.refused("buy 400 ABC_1d", api.BrokerUnavailable, "cut short")
	restore()
	// With nothing open, a rescaled file is simply the new series.
	w.replace("ABC_1d", flat("5", "5.2", "5.4", "10")...)
	w.place("buy 1 ABC")
	w.wantFills("buy 1 at 100, sell 1 at 100, buy 1 at 10")
}

func TestAFileThatIsBeingRewrittenIsNotTradedForTheFirstTime(t *testing.T) {
	w := newFixture(t)
	w.bars("ABC", flat(slices.Repeat([]string{"50"}, 400)...)...)
	rows, path := w.rows["ABC"], filepath.Join(w.dir, "ABC.csv")
	file, err := os.Create(path)
	w.Must(err)
	defer file.Close()
	_, err = file.WriteString("time,open,high,low,close,volume\n" + strings.Join(rows[:3], ""))
	w.Must(err)
	stop, stopped := make(chan struct{}), make(chan error)
	go func() {
		for _, row := range rows[3:] {
			select {
			case <-stop:
			case <-time.After(100 * time.Millisecond):
				_, _ = file.WriteString(row)
			}
		}
		close(stopped)
	}()
	w.refused("buy 1 ABC", api.BrokerUnavailable, "still being written")
	close(stop)
	<-stopped

	// The feed has now read more of it than this.
	w.Must(os.WriteFile(path, []byte("time,open,high,low,close,volume\n"+strings.Join(rows[:3], "")), 0o600))
	w.refused("buy 1 ABC", api.BrokerUnavailable, "lost its newest rows")
	w.bars("ABC")
	w.place("buy 1 ABC")
}

func TestAMistypedDate(t *testing.T) {
	w := newFixture(t)
	w.list("ABC", "100")
	w.bars("ABC", "100 100 90 100")
	w.redate("ABC", "2024-", "2025-")
	w.refused("buy 10 ABC sl=95", api.BrokerUnavailable, "correct its date")

	// A wrong month could be a real gap, so it is believed until it is corrected.
	w.redate("ABC", "2025-01", "2024-03")
	w.place("buy 10 ABC sl=95")
	w.redate("ABC", "2024-03", "2024-02")
	w.wantPrice("100", "")
	w.bars("ABC", "100 100 80 100")
	w.wantPrice("100", "correct its date")
	w.rows["ABC"][3] = strings.Replace(w.rows["ABC"][3], "2024-02", "2024-01", 1)
	w.bars("ABC")
	w.wantFills("buy 10 at 100, sell 10 at 95 stopLoss")
}

func TestAFinerFileThatStartsLateHidesNoBar(t *testing.T) {
	w := newFixture(t)
	w.list("ABC", "100")
	w.place("buy 10 ABC sl=95")
	w.place("buy 1 ABC limit=70")
	w.bars("ABC", "100 100 90 100", "100 100 80 100")
	w.length = time.Hour
	w.bars("ABC_1h", append(slices.Repeat(flat("100"), 6*24), "100 100 70 100")...)
	w.rows["ABC_1h"] = w.rows["ABC_1h"][6*24-3:]
	w.bars("ABC_1h")
	w.wantFills("buy 10 at 100, sell 10 at 95 stopLoss, buy 1 at 70")
}

func TestAFinerFileOnAnotherScaleIsNotATrade(t *testing.T) {
	w := newFixture(t)
	w.list("ABC", "100")
	w.place("buy 10 ABC sl=95")
	w.length = time.Hour
	w.bars("ABC_1h", slices.Repeat(flat("10"), 80)...)
	w.wantPrice("100", "remove it")
}

func TestTheSameSeriesKeepsWorking(t *testing.T) {
	w := newFixture(t)
	w.bars("ABC", "100 100 100 100", "100 100 100 100", "100 100 100 100", "100 101 90 100")
	w.place("buy 10 ABC sl=95")

	w.dir = t.TempDir()
	folder, err := files.New(w.dir, barfile.Options{}, w.options.Now)
	w.Must(err)
	w.market.Feeds = feed.NewChain(folder)
	w.bars("ABC")
	w.wantPrice("100", "")

	// One bad tick is corrected, and a dividend takes 1% off all the rest, the old low too.
	w.replace("ABC", "99 99 99 99", "80 80 80 80", "99 99 99 99", "99 99.99 89.1 99", "99 99 98 98")
	w.wantPrice("98", "")
	w.rewrite("ABC", 1, "99 99 94 97")
	w.wantFills("buy 10 at 100, sell 10 at 95 stopLoss")
}

func TestAFileThatStartsAfterTheMissedBarsWaitsForThem(t *testing.T) {
	w := newFixture(t)
	w.list("ABC", "100")
	w.place("buy 10 ABC sl=95")
	w.bars("ABC", "100 100 90 100")
	w.list("ABC", "100")
	all := w.rows["ABC"]
	w.rows["ABC"] = all[4:]
	w.bars("ABC")
	w.wantPrice("100", "add the rows")
	w.rows["ABC"] = all[2:]
	w.bars("ABC")
	w.wantFills("buy 10 at 100, sell 10 at 95 stopLoss")
}

func TestThePriceProblemGivesAFileThatLetsThePositionClose(t *testing.T) {
	w := newFixture(t)
	w.list("ABC", "1000")
	w.place("buy 24 ABC sl=950")
	w.replace("ABC", flat("400", "400", "400", "400")...)
	lines := regexp.MustCompile(`"(.*)" and "(.*)"`).FindStringSubmatch(w.account().Positions[0].PriceProblem)
	path := filepath.Join(w.dir, "ABC.csv")
	w.Must(os.WriteFile(path, []byte(lines[1]+"\n"+lines[2]+"\n"), 0o600))
	w.place("sell 24 ABC")
	w.wantBalances("100000", "100000", "0")
}

func TestARateFileThatIsCutShortMarksNothing(t *testing.T) {
	w := newFixture(t)
	w.market.Overrides["ABC"] = marketdata.Override{Currency: new("GBP")}
	w.list("ABC", "100")
	w.bars("GBPUSD", flat("1", "1", "1", "2")...)
	w.place("buy 10 ABC")
	w.rewrite("GBPUSD", 1)
	w.wantPrice("100", "GBPUSD.csv ends at")
	w.wantBalances("98000", "100000", "2000")
}

func TestTheDemoRateDoesNotStandInForAFile(t *testing.T) {
	w := newFixture(t)
	w.market.Overrides["ABC"] = marketdata.Override{Currency: new("EUR")}
	w.list("ABC", "100")
	w.list("EURUSD", "2")
	w.place("buy 10 ABC")
	w.Must(os.Remove(filepath.Join(w.dir, "EURUSD.csv")))
	w.wantPrice("100", "EURUSD.csv gave the currency's rate")
	w.wantBalances("98000", "100000", "2000")
}

func TestReadsOfDamagedFilesChangeNoFill(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 10 {
		clean, damaged := newFixture(t), newFixture(t)
		bars := flat("60", "80", "100")
		for _, w := range []*fixture{clean, damaged} {
			w.bars("ABC", bars...)
			w.place("buy 10 ABC sl=92 tp=108")
			w.place("buy 1 ABC limit=94")
		}
		for range 5 {
			artefacts := [][]string{
				bars[:1], bars[:len(bars)-1], append(slices.Clone(bars), "0 0 0 0"), slices.Repeat(flat("7"), 9),
			}
			restore := damaged.replace("ABC", artefacts[random.IntN(len(artefacts))]...)
			damaged.account()
			restore()
			low := 90 + random.IntN(17)
			bars = append(bars, fmt.Sprint(low+1, low+3, low, low+2))
			clean.bars("ABC", bars[len(bars)-1])
			damaged.bars("ABC", bars[len(bars)-1])
			damaged.Is(fmt.Sprint(clean.fills()), damaged.fills())
		}
	}
}

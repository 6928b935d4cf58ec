// Package mt4test plays the DWX Connect Expert Advisor, and the terminal behind it, in a temporary folder.
package mt4test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Login is the account's number. Its currency is USD, and its clock is New York's plus seven hours.
const Login = "5001234"

// SizeProbe is the name, for Once and Received, of an OPEN_ORDER for less than no lots.
const SizeProbe = "size probe"

// Fault takes the place of a command, which run carries out. It has the Advisor to itself.
type Fault func(run func())

// Advisor is the fake. Touch its fields, and call Add, Close, Fail, Move, Restart and Write, only in Do or a Fault.
type Advisor struct {
	Dir string

	Number  int64
	Name    string
	Balance float64
	Symbols map[string]*Symbol
	// Open and Closed are the terminal's Trade and Account History tabs.
	Open, Closed []*Ticket
	// MaximumOrders and LotSizeDigits are the EA's inputs of those names.
	MaximumOrders, LotSizeDigits int
	// RaisesLots is an EA that has been edited to raise a size to the smallest, instead of refusing it.
	RaisesLots bool
	// Frozen stops the EA. Mute loses its messages. Comment, if set, replaces every comment.
	Frozen, Mute bool
	Comment      string
	// Slippage is added to the price of a market entry.
	Slippage float64
	// Loading is a terminal that is logging in again: it has its account, but no orders, margin or history yet.
	Loading bool
	// Uptime is the key of the last message.
	Uptime int64

	t          testing.TB
	now        func() time.Time
	mu         sync.Mutex
	lastTicket int64
	messages   []string
	ids        []string
	subscribed []string
	written    map[string]string
	beat       time.Time
	faults     map[string][]Fault
	received   []string
	// resume is the rest of a command that is stuck at the trade server.
	resume func()
	planned
}

// Start runs an EA on 100,000 USD, with EURUSD at 1.1, USDJPY.m at 150 and EURGBP at 0.85.
func Start(t testing.TB, now func() time.Time) *Advisor {
	a := &Advisor{
		Dir: t.TempDir(), Number: 5001234, Name: "A Trader", Balance: 100_000, MaximumOrders: 100, LotSizeDigits: 2,
		Uptime: 86_400_000,
		Symbols: map[string]*Symbol{
			"EURUSD":   {Bid: 1.1, Digits: 5, Rate: func(float64) float64 { return 1 }},
			"USDJPY.m": {Bid: 150, Digits: 3, Rate: func(bid float64) float64 { return 1 / bid }},
			"EURGBP":   {Bid: 0.85, Digits: 5, Rate: func(float64) float64 { return 1.25 }},
		},
		t: t, now: now, lastTicket: 70_000_000, written: map[string]string{}, faults: map[string][]Fault{},
	}
	a.publish()
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-stop:
				return
			case <-time.After(time.Millisecond):
				a.Do(a.takeCommand)
			}
		}
	}()
	t.Cleanup(func() {
		close(stop)
		<-stopped
	})
	return a
}

// Do runs a change between the EA's passes, and has it show in the files.
func (a *Advisor) Do(change func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change()
	a.publish()
}

// Once has a fault meet the next command of that name.
func (a *Advisor) Once(command string, fault Fault) {
	a.Do(func() { a.faults[command] = append(a.faults[command], fault) })
}

// Received returns the arguments of each command of that name that the EA has read.
func (a *Advisor) Received(command string) (arguments []string) {
	a.Do(func() {
		for _, line := range a.received {
			if rest, ok := strings.CutPrefix(line, command+"|"); ok {
				arguments = append(arguments, rest)
			}
		}
	})
	return arguments
}

// Stall is for a Fault, and freezes the EA in the middle of a command. It does the rest once Frozen is cleared.
func (a *Advisor) Stall(rest func()) { a.Frozen, a.resume = true, rest }

// Restart loses all that a restart of the terminal does.
func (a *Advisor) Restart() {
	for _, name := range []string{"Orders", "Messages", "Market_Data", "Historic_Data", "Commands_0"} {
		os.Remove(a.Path(name))
	}
	a.messages, a.ids, a.subscribed, a.written, a.Uptime = nil, nil, nil, map[string]string{}, 1000
}

// Path is that of DWX_name.txt.
func (a *Advisor) Path(name string) string { return filepath.Join(a.Dir, "DWX_"+name+".txt") }

func (a *Advisor) takeCommand() {
	if a.Frozen {
		return
	}
	if rest := a.resume; rest != nil {
		a.resume = nil
		rest()
	} else if text, err := os.ReadFile(a.Path("Commands_0")); err == nil {
		os.Remove(a.Path("Commands_0"))
		a.handleCommand(string(text))
	}
}

func (a *Advisor) publish() {
	if a.Frozen {
		return
	}
	if time.Since(a.beat) > time.Second {
		a.beat, a.written["Orders"] = time.Now(), ""
	}
	a.writeIfChanged("Orders", a.ordersText())
	a.writeIfChanged("Market_Data", a.pricesText())
}

var commandForm = regexp.MustCompile(`^<:(\d{1,10})\|([A-Z_]+)\|([ -{}~]*):>$`)

func (a *Advisor) handleCommand(text string) {
	parts := commandForm.FindStringSubmatch(text)
	if parts == nil || strings.ContainsAny(text, `"\`) || a.number(parts[1], 0) >= 1<<31 {
		a.t.Errorf("the EA was sent %q", text)
		return
	}
	id, name := parts[1], parts[2]
	if slices.Contains(a.ids, id) {
		return
	}
	a.countDownHiding(name)
	arguments := strings.Split(parts[3], ",")
	run := func() { a.run(parts[2], arguments) }
	if name == "OPEN_ORDER" && len(arguments) > 2 && strings.HasPrefix(arguments[2], "-") {
		name = SizeProbe
	}
	a.ids, a.received = append(a.ids[max(0, len(a.ids)-999):], id), append(a.received, name+"|"+parts[3])
	if faults := a.faults[name]; len(faults) > 0 {
		a.faults[name] = faults[1:]
		faults[0](run)
		return
	}
	run()
}

// run drops a command that it does not know.
func (a *Advisor) run(name string, arguments []string) {
	handler, known := map[string]struct {
		count int
		run   func([]string)
	}{
		"OPEN_ORDER": {9, a.openOrder}, "MODIFY_ORDER": {5, a.modifyOrder}, "CLOSE_ORDER": {2, a.closeOrder},
		"SUBSCRIBE_SYMBOLS": {len(arguments), a.subscribe}, "GET_HISTORIC_DATA": {4, a.historicData},
		"GET_HISTORIC_TRADES": {1, a.historicTrades},
	}[name]
	switch {
	case !known:
	case len(arguments) != handler.count:
		a.t.Errorf("%s was sent the arguments %q", name, arguments)
	default:
		handler.run(arguments)
	}
}

// Write rewrites a file in place, so that a reader may find it empty.
func (a *Advisor) Write(name, text string) {
	if err := os.WriteFile(a.Path(name), []byte(text+"\r\n"), 0o600); err != nil {
		a.t.Error(err)
	}
}

func (a *Advisor) writeIfChanged(name, text string) {
	if a.written[name] != text {
		a.written[name] = text
		a.Write(name, text)
	}
}

func (a *Advisor) writeMessage(kind, fields string) {
	if a.Mute {
		return
	}
	a.Uptime++
	entry := fmt.Sprintf(`"%d": {"type": "%s", "time": "%s", %s}`, a.Uptime, kind, a.now().UTC().Format(secondLayout),
		fields)
	a.messages = append(a.messages[max(0, len(a.messages)-49):], entry)
	a.Write("Messages", object(a.messages))
}

func (a *Advisor) info(format string, args ...any) {
	a.writeMessage("INFO", `"message": "`+fmt.Sprintf(format, args...)+`"`)
}

// Fail sends an error message.
func (a *Advisor) Fail(errorType, description string) {
	a.writeMessage("ERROR", `"error_type": "`+errorType+`", "description": "`+description+`"`)
}

func object(members []string) string { return "{" + strings.Join(members, ", ") + "}" }

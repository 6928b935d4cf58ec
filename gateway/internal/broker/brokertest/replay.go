package brokertest

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tickside/tickside/gateway/internal/recording"
)

// Replayed plays a broker's part from a folder that tickside doctor --record saved.
type Replayed struct {
	// Address is the driver's url, or for MetaTrader 4 its dir.
	Address string
	// Account is the number that stands in for the real one, for OANDA's account and MetaTrader 4's login.
	Account string
	// Start is when the recording began, for the driver's clock.
	Start time.Time
}

var accountNumber = regexp.MustCompile(`(?:^/v3/accounts/|"number":\s*)([\d-]+)`)

// Replay serves the recording of one account until the test ends. A request gets the next recorded reply to one
// like it, and once those run out the last again. To find an order, use the client ID that the recording shows.
func Replay(t testing.TB, dir, account string) Replayed {
	t.Helper()
	exchanges := Must(recording.Read(dir, account))(t)
	if len(exchanges) == 0 {
		t.Fatalf("the recording of %s is empty", account)
	}
	replayed := Replayed{Start: exchanges[0].Time}
	for _, exchange := range exchanges {
		if match := accountNumber.FindStringSubmatch(exchange.Path + " " + exchange.Reply); match != nil {
			replayed.Account = match[1]
			break
		}
	}
	if method := exchanges[0].Method; method == recording.SendCommand || method == recording.ReadFile {
		replayed.Address = replayFiles(t, exchanges)
		return replayed
	}
	server := httptest.NewServer(&httpReplay{t: t, exchanges: exchanges, played: map[int]bool{}})
	t.Cleanup(server.Close)
	replayed.Address = server.URL
	return replayed
}

type httpReplay struct {
	t         testing.TB
	exchanges []recording.Exchange
	mu        sync.Mutex
	played    map[int]bool
}

func (r *httpReplay) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	exchange, ok := r.next(request.Method, request.URL.RequestURI())
	if !ok { // a query often holds the time
		exchange, ok = r.next(request.Method, request.URL.EscapedPath())
	}
	switch {
	case !ok:
		r.t.Errorf("the recording has no %s %s", request.Method, request.URL)
		w.WriteHeader(http.StatusNotImplemented)
		return
	case exchange.Status == 0:
		panic(http.ErrAbortHandler)
	case exchange.RetryAfter != "":
		w.Header().Set("Retry-After", exchange.RetryAfter)
	}
	w.Header().Set("Content-Type", exchange.ContentType)
	w.WriteHeader(exchange.Status)
	_, _ = io.WriteString(w, exchange.Reply)
}

func (r *httpReplay) next(method, path string) (exchange recording.Exchange, ok bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i, candidate := range r.exchanges {
		if candidate.Method != method || candidate.Path != path && !strings.HasPrefix(candidate.Path, path+"?") {
			continue
		}
		exchange, ok = candidate, true
		if !r.played[i] {
			r.played[i] = true
			break
		}
	}
	return exchange, ok
}

// replayFiles plays MetaTrader 4's Expert Advisor in a new folder. Before it takes a command, it writes the files
// that were read after the next such command in the recording.
func replayFiles(t testing.TB, exchanges []recording.Exchange) (dir string) {
	dir = t.TempDir()
	commandFile := filepath.Join(dir, "DWX_Commands_0.txt")
	answer := func(name string) {
		start := slices.IndexFunc(exchanges, func(e recording.Exchange) bool { return e.Path == name })
		if start < 0 {
			return
		}
		exchanges = exchanges[start+1:]
		for len(exchanges) > 0 && exchanges[0].Method == recording.ReadFile {
			path := filepath.Join(dir, filepath.Base(exchanges[0].Path))
			if err := os.WriteFile(path, []byte(exchanges[0].Reply), 0o600); err != nil {
				t.Error(err)
			}
			exchanges = exchanges[1:]
		}
	}
	whole := exchanges
	answer("PING") // the driver looks for the orders file before it sends anything
	exchanges = whole
	var playing sync.WaitGroup
	t.Cleanup(playing.Wait)
	playing.Go(func() {
		eachCommand(t.Context(), commandFile, answer)
	})
	return dir
}

// eachCommand answers and takes each command, written as <:ID|NAME|ARGUMENTS:>, until ctx ends.
func eachCommand(ctx context.Context, file string, answer func(name string)) {
	for ctx.Err() == nil {
		line, err := os.ReadFile(file)
		if err != nil {
			time.Sleep(time.Millisecond)
			continue
		}
		answer(strings.Split(string(line), "|")[1])
		_ = os.Remove(file) // the driver may have taken it back
	}
}

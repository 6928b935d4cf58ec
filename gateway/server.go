// Package gateway is the gateway: its routes, and the wiring behind them.
package gateway

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/config"
	"github.com/tickside/tickside/gateway/internal/alerts"
	"github.com/tickside/tickside/gateway/internal/barclose"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk"
	"github.com/tickside/tickside/gateway/internal/marketdata"
	"github.com/tickside/tickside/gateway/internal/marketdata/barstore"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/notify"
	"github.com/tickside/tickside/gateway/internal/recording"
	"github.com/tickside/tickside/gateway/internal/research"
	"github.com/tickside/tickside/gateway/internal/review"
	"github.com/tickside/tickside/gateway/internal/runner"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/gateway/internal/userdata/reports"
	"github.com/tickside/tickside/internal/platform/httpserver"
	"github.com/tickside/tickside/internal/platform/jsonbind"
	"github.com/tickside/tickside/internal/platform/memory"
	"github.com/tickside/tickside/internal/platform/openapi"
	"github.com/tickside/tickside/internal/platform/telemetry"
	"github.com/tickside/tickside/internal/trading/barfile"
)

// Options configure a gateway.
type Options struct {
	Token string
	// Feeds, if nil, are the bar files in DataDir, read with BarFiles, and the demo market.
	Feeds    *feed.Chain
	BarFiles barfile.Options
	Now      func() time.Time
	Recorder *telemetry.Recorder
	Config   config.Config
	StateDir string
	// DataDir is the folder of bar files among Feeds, if there is one.
	DataDir string
	// Ephemeral is set when the gateway ends with its caller.
	Ephemeral bool
	// ReadOnly is set when it is embedded in a sidecar that may not trade.
	ReadOnly bool
	// RecordDir, if set, is where SaveRecording puts the traffic with brokers and feeds.
	RecordDir string

	// portfolios, if set, has the portfolios in place of the gateway's own store.
	portfolios *store.Store
}

// Server is the gateway's HTTP handler.
type Server struct {
	*echo.Echo
	options   Options
	tokenHash [sha256.Size]byte
	routes    map[string]func() openapi.Route // by name; each describes an operation that has a handler
	store     *store.Store
	bars      *barstore.Store
	desk      *desk.Desk
	reviewer  *review.Reviewer
	notifier  *notify.Notifier
	barCloses *barclose.Scheduler
	alerts    *alerts.Service
	runs      *runner.Service
	probes    []research.Probe // of the research sources
	recording *recording.Recording
	// preflighters are by account.
	preflighters map[string]broker.Preflighter

	serving      sync.RWMutex // read-locked by each call under way
	stopped      bool
	stopWatching func()
}

// New returns a gateway. It does not create the state directory.
func New(options Options) (*Server, error) {
	if options.Token == "" {
		return nil, errors.New(
			"the gateway needs a token: give --gateway-token-file (created if missing) or --gateway-token",
		)
	}
	if options.Feeds == nil {
		feeds, err := localFeeds(options)
		if err != nil {
			return nil, err
		}
		options.Feeds = feeds
	}
	s := &Server{Echo: httpserver.NewRouter(), options: options, tokenHash: sha256.Sum256([]byte(options.Token))}
	if err := s.startRecording(); err != nil {
		return nil, err
	}
	s.routes = map[string]func() openapi.Route{}
	s.preflighters = map[string]broker.Preflighter{}
	s.bars = barstore.New(options.StateDir, barstore.DefaultMaxBytes, options.Now)
	prices := &marketdata.Market{Feeds: options.Feeds, Now: options.Now, Overrides: options.Config.Instruments}
	// The desk has a copy of its own, which source priorities never reach.
	if err := s.openDesk(new(*prices)); err != nil {
		return nil, err
	}
	if err := s.openFeeds(); err != nil {
		return nil, err
	}
	s.join(prices)
	s.reviewer = &review.Reviewer{Store: s.store, View: s.desk.View, Market: new(*prices)}
	s.Use(s.requireToken)
	s.GET("/health", func(c echo.Context) error {
		health := api.NewHealth(api.Up, s.brokers(), s.storeState())
		health.OK = health.Store != api.Down
		httpserver.WriteJSON(c.Response(), http.StatusOK, health)
		return nil
	})
	s.GET("/metrics", echo.WrapHandler(options.Recorder.Handler()))
	for name := range options.Feeds.States() {
		options.Recorder.Up(
			"tickside_feed_up",
			"1 unless the feed's last answer was an outage.",
			map[string]string{"feed": name},
			func() api.State { return options.Feeds.States()[name] },
		)
	}
	openapi.Mount(s.Echo, s.Contract)
	// Polled twice a second, so not recorded as a call.
	s.POST(api.GatewayPrefix+api.GetStatus.Name, func(c echo.Context) error {
		httpserver.WriteJSON(c.Response(), http.StatusOK, api.GatewayStatus{
			Version: api.Version, Brokers: s.brokers(), Store: s.storeState(), PaperOnly: new(s.desk.PaperOnly()),
		})
		return nil
	})
	handle(s, api.GetQuote, prices.Quotes)
	handle(s, api.GetHistory, prices.History)
	handle(s, api.EnumSymbols, prices.Symbols)
	handle(s, api.GetInstrument, prices.Instrument)
	handle(s, api.GetOptionChain, prices.OptionChain)
	handle(s, api.SuggestOptionTrade, prices.SuggestOptionTrade)
	handle(s, api.GetClosedBars, prices.ClosedBars)
	handle(s, api.GetManyClosedBars, prices.ManyClosedBars)
	shelf := &reports.Store{Store: s.store, Now: options.Now}
	handle(s, api.SaveReport, shelf.Save)
	handle(s, api.GetReports, shelf.Get)
	handle(s, api.Diagnose, s.diagnose)
	s.serveDesk()
	s.serveEvents()
	s.serveJournal()
	if err := s.serveResearch(); err != nil {
		return nil, err
	}
	s.servePortfolios(prices)
	s.serveAlerts(new(*prices)) // a copy, which source priorities never reach
	s.serveRuns(new(*prices))
	s.serveWorkspace(prices)
	if err := s.serveDebates(); err != nil {
		return nil, err
	}
	return s, s.checkRoutes()
}

// checkRoutes fails unless the operations with handlers are just those that api.Routes gives to the gateway.
func (s *Server) checkRoutes() error {
	unlisted := maps.Clone(s.routes)
	for _, route := range api.Routes {
		if route.InGateway {
			if unlisted[route.Name] == nil {
				return fmt.Errorf("the gateway has no handler for %s", route.Name)
			}
			delete(unlisted, route.Name)
		}
	}
	if len(unlisted) > 0 {
		return fmt.Errorf("api.Routes does not give the gateway %v", slices.Sorted(maps.Keys(unlisted)))
	}
	return nil
}

// Contract describes what a sidecar needs of a gateway.
func (s *Server) Contract() openapi.Contract {
	contract := openapi.Contract{
		Title: "Tickside gateway",
		Description: "What a sidecar asks of its gateway. Each operation is POST /v1/NAME with the shared token as " +
			"Authorization: Bearer. The sidecar has checked the caller's scope and the arguments, and passes the " +
			"result or the failure on as it is.",
		Routes: append(openapi.OpenRoutes(), openapi.Post(api.GatewayPrefix+api.GetStatus.Name, api.GetStatus)),
	}
	for _, listed := range api.Routes {
		if !listed.InGateway {
			continue
		}
		route := s.routes[listed.Name]()
		route.Example, route.Parameters = "", callerHeaders
		contract.Routes = append(contract.Routes, route)
	}
	return contract
}

var callerHeaders = []openapi.Parameter{
	{Name: api.RequestIDHeader, In: "header", Description: "The id under which the sidecar logged the call."},
	{
		Name:        api.KeyHeader,
		In:          "header",
		Description: "The name of the caller's API key, percent-encoded; absent if there is none.",
	},
	{Name: api.SurfaceHeader, In: "header", Description: "How the call came in: rest, mcp, stdio or cli."},
	{
		Name:        api.PaperOnlyHeader,
		In:          "header",
		Description: "Present if the caller has no key. Refuse with forbidden unless every account is a paper one.",
	},
}

// openPaths hold nothing secret, and their callers (probes, Prometheus, browsers) should not hold the token.
var openPaths = []string{"/health", "/metrics", "/openapi.json", "/docs"}

func (s *Server) storeState() api.State {
	if s.store.Usable() {
		return api.Up
	}
	return api.Down
}

func (s *Server) brokers() api.State {
	states, down := slices.AppendSeq(
		slices.Collect(maps.Values(s.options.Feeds.States())),
		maps.Values(s.desk.States()),
	), 0
	for _, state := range states {
		if state != api.Up {
			down++
		}
	}
	switch down {
	case 0:
		return api.Up
	case len(states):
		return api.Down
	}
	return api.Degraded
}

func (s *Server) requireToken(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if slices.Contains(openPaths, c.Path()) {
			return next(c)
		}
		token, _ := httpserver.BearerToken(c.Request().Header)
		if hash := sha256.Sum256([]byte(token)); subtle.ConstantTimeCompare(hash[:], s.tokenHash[:]) != 1 {
			s.options.Recorder.Refused(api.Unauthorized)
			return api.Errorf(api.Unauthorized, "the gateway needs its token, as Authorization: Bearer TOKEN")
		}
		return next(c)
	}
}

// handle serves an operation. It validates the input again, as the gateway has the final say.
func handle[In, Out any](s *Server, operation api.Operation[In, Out], run func(context.Context, *In) (*Out, error)) {
	path := api.GatewayPrefix + operation.Name
	s.routes[operation.Name] = func() openapi.Route { return openapi.Post(path, operation) }
	s.POST(path, func(c echo.Context) error {
		request := c.Request()
		caller := api.CallerIn(request.Header)
		caller.RequestID, caller.Scopes = telemetry.RequestID(
			caller.RequestID,
		), []api.Scope{
			operation.Scope,
		} // as the sidecar has checked
		ctx := api.WithCaller(request.Context(), caller)
		var reply []byte
		mediaType := echo.MIMEApplicationJSON
		err := s.options.Recorder.Observe(ctx, operation.Name, func() error {
			s.serving.RLock()
			defer s.serving.RUnlock()
			switch {
			case s.stopped:
				return api.Errorf(api.Overloaded, "the gateway is stopping, and did nothing; try again")
			case caller.PaperOnly && operation.Scope != api.NoScope && !s.desk.PaperOnly():
				return api.NeedsKey(operation.Name, operation.Scope)
			}
			var unbounded *memory.Budget // only a sidecar gets this far, and it has bounded its callers
			body, err := unbounded.ReadBody(ctx, request.Body, request.ContentLength)
			if err != nil {
				return err
			}
			defer body.Release()
			input, err := jsonbind.Decode[In](body.Bytes, nil)
			if err != nil {
				return err
			}
			output, err := run(ctx, input)
			if binary, ok := any(output).(api.Binary); ok && err == nil {
				mediaType = api.BinaryType
				reply, err = binary.Pack()
			} else if err == nil {
				reply, err = jsonbind.Marshal(output)
			}
			return err
		})
		if err == nil {
			httpserver.WriteAs(c.Response(), http.StatusOK, mediaType, reply)
		}
		return err
	})
}

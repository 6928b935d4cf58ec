package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/client"
	"github.com/tickside/tickside/internal/platform/telemetry"
	"github.com/tickside/tickside/internal/platform/terminal"
	"github.com/tickside/tickside/internal/sidecar/access"
	"github.com/tickside/tickside/internal/sidecar/tradetest"
)

type doctorCommand struct {
	TradeTest  bool   `env:"-" help:"Also place, change and close a few small orders, on a paper or practice account only."`
	Account    string `env:"-" placeholder:"KEY" help:"The account for --trade-test, if there are several."`
	Symbol     string `env:"-" placeholder:"SYMBOL" help:"The symbol for --trade-test; its market must be open (default on paper: DEMO-FX)."`
	NotifyTest bool   `env:"-" help:"Also send a test message to each receiver under notify in the config."`
	Record     string `env:"-" placeholder:"DIR" type:"path" help:"Save the traffic with brokers and feeds in this new folder, without credentials or account numbers."`
	publicFlags
	sidecarFlags
}

func (c *doctorCommand) Run(ctx context.Context, common *commonFlags) error {
	if !c.TradeTest && c.Account+c.Symbol != "" {
		return errors.New("--account and --symbol are for --trade-test")
	}
	if c.Record != "" && c.Gateway != "" {
		return errors.New("--record cannot see a separate gateway's traffic; give its --config in place of --gateway")
	}
	c.recordDir = c.Record
	if c.TradeTest {
		common.RequestTimeout = max(common.RequestTimeout, int(tradetest.CallTimeout.Milliseconds()))
	}
	failed := 0
	report := func(check api.Check) {
		verdict := "ok  "
		switch {
		case !check.OK:
			verdict = "FAIL"
			failed++
		case check.ByHand:
			verdict = "TODO"
		}
		fmt.Fprintf(stdout, "%s  %s: %s\n", verdict, terminal.Line(check.Subject), terminal.Line(check.Detail))
	}
	report(checkKeys(common.keyFile(), c.PublicURL != ""))
	c.checkOAuth(ctx, common.keyFile(), report)
	if c.GatewayTokenFile != "" {
		if problem := permissionWarning(c.GatewayTokenFile); problem != "" {
			report(api.Check{Subject: "token", Detail: problem})
		}
	}
	c.checkGateway(ctx, common, report)
	if failed > 0 {
		return fmt.Errorf("%d of the checks failed", failed)
	}
	return nil
}

func checkKeys(file access.KeyFile, public bool) api.Check {
	check := api.Check{Subject: "keys"}
	keys, err := file.Read()
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case missing && !file.Expected() && public:
		check.Detail = "none yet, and with --public-url every HTTP caller needs one; run tickside keys create NAME"
	case missing && !file.Expected():
		check.OK, check.Detail = true, "none yet, so HTTP callers have more than compute only on loopback, and only "+
			"while every account is a paper one; tickside keys create NAME makes one"
	case missing && file.Named:
		check.Detail = file.Path + " does not exist, so every HTTP caller is shut out; " +
			"correct --keys, or run tickside keys create NAME"
	case missing:
		check.Detail = fmt.Sprintf(
			"%s has gone, so every HTTP caller is shut out; run tickside keys create NAME, or to do without keys, "+
				"delete %[1]s.lock and restart",
			file.Path,
		)
	case err != nil:
		check.Detail = err.Error()
	case len(keys) == 0:
		check.Detail = file.Path + " holds no key, so every HTTP caller is shut out; run tickside keys create NAME"
	case permissionWarning(file.Path) != "":
		check.Detail = permissionWarning(file.Path)
	default:
		check.OK, check.Detail = true, fmt.Sprintf("%d in %s", len(keys), file.Path)
	}
	return check
}

// permissionWarning says what to do if every user of the machine can get at a file.
func permissionWarning(path string) string {
	if info, err := os.Stat(path); err == nil && runtime.GOOS != "windows" && info.Mode().Perm()&0o027 != 0 {
		return fmt.Sprintf("%s is open to other users (mode %04o); run chmod 600 on it", path, info.Mode().Perm())
	}
	return ""
}

func (c *doctorCommand) checkGateway(ctx context.Context, common *commonFlags, report func(api.Check)) {
	conn, err := c.connect(common, true)
	if err != nil {
		report(api.Check{Subject: "settings", Detail: err.Error()})
		return
	}
	defer conn.close()
	if c.Record != "" {
		defer func() { report(c.saveRecording(conn)) }()
	}
	diagnosis, err := client.Call(ctx, conn.Client, api.Diagnose, &api.DiagnoseRequest{NotifyTest: c.NotifyTest})
	if err != nil {
		report(api.Check{Subject: "gateway", Detail: api.AsError(err).Message})
		return
	}
	where := "embedded"
	if c.Gateway != "" {
		where = "reached, and it accepts the token"
	}
	report(api.Check{Subject: "gateway", OK: true, Detail: where})
	for _, check := range diagnosis.Checks {
		report(check)
	}
	if c.TradeTest {
		signal.Ignore(syscall.SIGHUP, syscall.SIGPIPE) // a closed terminal or pipe must not leave a position open
		ctx = api.WithCaller(ctx, api.Caller{Surface: api.CLI, RequestID: telemetry.RequestID("")})
		tradetest.Run(ctx, tradetest.Options{
			Gateway: conn.Client, Account: api.AccountRef{AccountKey: c.Account}, Symbol: c.Symbol, Report: report,
		})
	}
}

func (c *doctorCommand) saveRecording(conn *connection) api.Check {
	if err := conn.embedded.SaveRecording(); err != nil {
		return api.Check{Subject: "recording", Detail: err.Error()}
	}
	return api.Check{
		Subject: "recording", OK: true,
		Detail: "saved in " + c.Record + "; it shows balances, positions and trades, so read it before you share it",
	}
}

package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"runtime"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway"
	"github.com/tickside/tickside/internal/access"
)

type doctorCommand struct {
	sidecarFlags
}

func (c *doctorCommand) Run(ctx context.Context, common *commonFlags) error {
	checks := []api.Check{checkKeys(common.keyFile())}
	if c.GatewayTokenFile != "" {
		if problem := exposure(c.GatewayTokenFile); problem != "" {
			checks = append(checks, api.Check{Subject: "token", Detail: problem})
		}
	}
	failed := 0
	for _, check := range append(checks, c.checkGateway(ctx, common)...) {
		verdict := "ok  "
		if !check.OK {
			verdict, failed = "FAIL", failed+1
		}
		fmt.Printf("%s  %s: %s\n", verdict, check.Subject, check.Detail)
	}
	if failed > 0 {
		return fmt.Errorf("%d of the checks failed", failed)
	}
	return nil
}

func checkKeys(file access.KeyFile) api.Check {
	check := api.Check{Subject: "keys"}
	keys, err := file.Read()
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case missing && !file.Expected():
		check.OK, check.Detail = true, "none yet, so only a loopback listener serves more than compute; tickside keys create NAME makes one"
	case missing && file.Named:
		check.Detail = file.Path + " does not exist, so every HTTP caller is shut out; correct --keys, or run tickside keys create NAME"
	case missing:
		check.Detail = fmt.Sprintf("%s has gone, so every HTTP caller is shut out; run tickside keys create NAME, or to do without keys, delete %[1]s.lock and restart", file.Path)
	case err != nil:
		check.Detail = err.Error()
	case len(keys) == 0:
		check.Detail = file.Path + " holds no key, so every HTTP caller is shut out; run tickside keys create NAME"
	case exposure(file.Path) != "":
		check.Detail = exposure(file.Path)
	default:
		check.OK, check.Detail = true, fmt.Sprintf("%d in %s", len(keys), file.Path)
	}
	return check
}

// exposure says what to do if every user of the machine can get at a file.
func exposure(path string) string {
	if info, err := os.Stat(path); err == nil && runtime.GOOS != "windows" && info.Mode().Perm()&0o027 != 0 {
		return fmt.Sprintf("%s is open to other users (mode %04o); run chmod 600 on it", path, info.Mode().Perm())
	}
	return ""
}

func (c *doctorCommand) checkGateway(ctx context.Context, common *commonFlags) []api.Check {
	link, err := c.connect(common, true)
	if err != nil {
		return []api.Check{{Subject: "settings", Detail: err.Error()}}
	}
	defer link.close()
	diagnosis, err := gateway.Call(ctx, link.Client, api.Diagnose, &api.NoArguments{})
	if err != nil {
		return []api.Check{{Subject: "gateway", Detail: api.AsError(err).Message}}
	}
	where := "embedded"
	if c.Gateway != "" {
		where = "reached, and it accepts the token"
	}
	return append([]api.Check{{Subject: "gateway", OK: true, Detail: where}}, diagnosis.Checks...)
}

// probeCommand is the health check of an image that has no shell or curl.
type probeCommand struct {
	URL string `arg:"" help:"Such as http://127.0.0.1:8000/health."`
}

func (c *probeCommand) Run() error {
	client := http.Client{Timeout: 3 * time.Second, Transport: &http.Transport{}} // no proxy
	response, err := client.Get(c.URL)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	return nil
}

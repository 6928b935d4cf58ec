package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/term"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/client"
	"github.com/tickside/tickside/internal/sidecar/render"
)

// confirmOperator asks a person before an Operator's write that may touch a live
// account, since an agent with a shell can run tickside call too.
func confirmOperator(
	ctx context.Context,
	gateway *client.Client,
	operation api.Spec,
	input any,
	ask func(question string) error,
) error {
	if operation.Scope != api.Operator {
		return nil
	}
	var about api.DecisionRequest // with no account, it may be about any
	switch request := input.(type) {
	case *api.DecisionRequest:
		about = *request
	case *api.SettleRequest:
		about = request.DecisionRequest
	case *api.ResumeRequest:
		about.AccountKey = request.AccountKey
	}
	live, err := liveAccounts(ctx, gateway, about.AccountKey)
	if err != nil || len(live) == 0 {
		return err
	}
	shown, err := describeDecision(ctx, gateway, about, input)
	if err != nil {
		return err
	}
	if err := ask(
		fmt.Sprintf("%s\nReal money is at stake, on %s. Run %s?", shown, strings.Join(live, ", "), operation.Name),
	); err != nil {
		return api.Errorf(api.Forbidden, "%s on a live account: %v", operation.Name, err)
	}
	// An agent may have modified the order while the person was deciding.
	now, err := describeDecision(ctx, gateway, about, input)
	if err == nil && now != shown {
		return api.Errorf(
			api.Conflict,
			"the order changed while you were reading it, so nothing was done; run %s again",
			operation.Name,
		)
	}
	return err
}

func liveAccounts(ctx context.Context, gateway *client.Client, key string) (live []string, err error) {
	all, err := client.Call(ctx, gateway, api.EnumTradingAccounts, &api.NoArguments{})
	if err != nil {
		return nil, err
	}
	for _, account := range all.Accounts {
		if !slices.Contains([]api.Mode{api.Paper, api.Practice}, account.Mode) &&
			(key == "" || strings.EqualFold(key, account.AccountKey)) {
			live = append(live, account.AccountKey)
		}
	}
	return live, nil
}

// describeDecision is a table of the request and of the order that it is about.
func describeDecision(
	ctx context.Context,
	gateway *client.Client,
	about api.DecisionRequest,
	input any,
) (_ string, err error) {
	decision := struct {
		Order   *api.Order `json:"order,omitempty"`
		Request any        `json:"request"`
	}{Request: input}
	if about.OrderID != "" {
		decision.Order, err = client.OrderByID(ctx, gateway, about.AccountRef, about.OrderID)
		if err != nil {
			return "", err
		}
	}
	encoded, err := json.Marshal(decision)
	if err != nil {
		return "", err
	}
	return render.Text(encoded)
}

// promptToConfirm needs a terminal, so that a script or an agent cannot say yes by piping it in.
func promptToConfirm(question string) error {
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return errors.New("a person must confirm this at a terminal, and standard input is not one")
	}
	signal.Reset(os.Interrupt, syscall.SIGTERM) // Ctrl-C must end the question, not wait for its answer
	fmt.Fprint(stderr, question, " [y/N] ")
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n') // no answer is a no
	answer = strings.ToLower(strings.TrimSpace(answer))
	if answer != "y" && answer != "yes" {
		return errors.New("not confirmed, so nothing was done")
	}
	return nil
}

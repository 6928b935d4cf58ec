package desk

import (
	"context"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
)

// withWarnings runs a command, and adds what was said through broker.Warn meanwhile to its reply or its error.
func withWarnings[Out any](ctx context.Context, run func(context.Context) (*Out, error)) (*Out, error) {
	var collected broker.Warnings
	out, err := run(broker.WithWarnings(ctx, &collected))
	sentences := collected.Sentences()
	if len(sentences) == 0 {
		return out, err
	}
	if err != nil {
		failure := *api.AsError(err)
		failure.Message = strings.TrimSuffix(failure.Message, ".") + ". " + strings.Join(sentences, " ")
		return out, &failure
	}
	switch reply := any(out).(type) {
	case *api.Order:
		reply.Warnings = slices.Concat(reply.Warnings, sentences)
	case *api.PositionChange:
		reply.Warnings = slices.Concat(reply.Warnings, sentences)
	case *api.SafetyCheck:
		reply.Warnings = slices.Concat(reply.Warnings, sentences)
	case *api.ChangeCheck:
		reply.Warnings = slices.Concat(reply.Warnings, sentences)
	case *api.Flattening:
		reply.Warnings = slices.Concat(reply.Warnings, sentences)
	case *api.Cancellation: // it has at least one order, and no warnings of its own
		reply.Orders[0].Warnings = slices.Concat(reply.Orders[0].Warnings, sentences)
	}
	return out, nil
}

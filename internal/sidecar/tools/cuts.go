package tools

import (
	"bytes"
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/go-faster/jx"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/jsonbind"
)

// A result shows that it was cut by one of these members. A model easily
// overlooks them, so the catalog says it again in warnings, for every tool.
const (
	cursorMember    = "nextCursor"
	moreMember      = "more"
	truncatedMember = "truncated"
	warningsMember  = "warnings"
)

func mayBeCut(model reflect.Type) bool {
	return jsonbind.HasMember(model, cursorMember, moreMember, truncatedMember)
}

// resultSchema describes a tool's result, with the warnings that warnOfCut may add.
func resultSchema(model reflect.Type) *jsonbind.Schema {
	schema := jsonbind.OutputSchemaOf(model)
	if mayBeCut(model) && schema.Properties[warningsMember] == nil {
		schema.Properties[warningsMember] = &jsonbind.Schema{
			Type: "array", Items: &jsonbind.Schema{Type: "string"}, Description: "Says when the result was cut.",
		}
		schema.PropertyOrder = append(schema.PropertyOrder, warningsMember)
	}
	return schema
}

// warnOfCut adds a warning to an encoded result that is only part of what the input asked for.
func warnOfCut(ctx context.Context, model reflect.Type, result []byte, input any) []byte {
	if !mayBeCut(model) || api.CallerOf(ctx).ReadsCuts {
		return result
	}
	members, err := jsonbind.SplitObject(result)
	if err != nil {
		return result // another engine's result passes unchecked
	}
	warning := cutWarning(members, input)
	if warning == "" {
		return result
	}
	list := slices.Concat([]byte("["), jsonbind.MustMarshal(warning), []byte("]"))
	i := slices.IndexFunc(members, func(member jsonbind.Member) bool { return member.Name == warningsMember })
	if i < 0 {
		return append(members, jsonbind.Member{Name: warningsMember, Value: list}).Encode()
	}
	if earlier := members[i].Value; earlier.Type() == jx.Array && !jsonbind.IsEmpty(earlier) {
		list = slices.Concat(bytes.TrimSuffix(earlier, []byte("]")), []byte(","), list[1:])
	}
	members[i].Value = list
	return members.Encode()
}

func cutWarning(members jsonbind.Members, input any) string {
	for _, member := range members {
		switch {
		case jsonbind.IsEmpty(member.Value):
		case member.Name == cursorMember:
			return pageWarning(members, input)
		case member.Name == moreMember && string(member.Value) == "true":
			return "This is only one page, and there are later entries; call again with cursor as since."
		case member.Name == truncatedMember:
			return "This result was cut short; see truncated for what is missing."
		}
	}
	return ""
}

func pageWarning(members jsonbind.Members, input any) string {
	switch request := input.(type) {
	case *api.HistoryRequest:
		if request.Start.IsZero() && request.Limit != nil {
			return "" // the newest bars are all that was asked for
		}
		return fmt.Sprintf("The range was cut: these are only its newest %d bars. "+
			"For earlier ones, pass nextCursor as cursor, or raise limit.", listLength(members, "bars"))
	case *api.PortfolioAddition, *api.PortfolioRemoval:
		return "The change is complete, but only one page is listed; " +
			"pass nextCursor as cursor to get_portfolio_symbols."
	}
	return "This is only one page, and there are more entries; call again with nextCursor as cursor."
}

// listLength counts the entries of the member of that name.
func listLength(all jsonbind.Members, name string) (count int) {
	for _, member := range all {
		if member.Name == name {
			_ = jx.DecodeBytes(member.Value).Arr(func(d *jx.Decoder) error { // what is not a list has no entries
				count++
				return d.Skip()
			})
		}
	}
	return count
}

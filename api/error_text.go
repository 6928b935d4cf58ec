package api

import (
	"fmt"
	"strings"
)

// InFull is the message with what the other members add to it, for a reader who is shown only text.
func (e *Error) InFull() string {
	text := e.Message
	for _, violation := range e.Violations {
		if !strings.Contains(e.Message, violation.Rule) || !strings.Contains(e.Message, violation.Message) {
			text += fmt.Sprintf("\n%s: %s", violation.Rule, violation.Message)
		}
	}
	for _, member := range [][2]string{{"mode", string(e.Mode)}, {"orderID", e.OrderID},
		{"clientOrderID", e.ClientOrderID}} {
		if member[1] != "" {
			text += fmt.Sprintf("\n%s: %s", member[0], member[1])
		}
	}
	return text
}

// Excerpt shortens a caller's text for use in a message.
func Excerpt(text string) string {
	const most = 80
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}

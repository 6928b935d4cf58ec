package notify

import (
	"context"
	"errors"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/nicholas-fedor/shoutrrr/pkg/services/chat/discord"
	"github.com/nicholas-fedor/shoutrrr/pkg/services/chat/slack"
	"github.com/nicholas-fedor/shoutrrr/pkg/services/chat/telegram"
	"github.com/nicholas-fedor/shoutrrr/pkg/services/email/smtp"
	"github.com/nicholas-fedor/shoutrrr/pkg/services/push/ntfy"
	"github.com/nicholas-fedor/shoutrrr/pkg/types"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/httpclient"
)

// newMessenger sends text to the service that a shoutrrr address names.
func newMessenger(address *url.URL) (func(context.Context, []api.Event) error, error) {
	if _, err := openService(address); err != nil {
		return nil, err
	}
	return func(ctx context.Context, events []api.Event) error {
		// A service cannot be interrupted, nor used twice at once, so each attempt has one of its own.
		service, err := openService(address)
		if err != nil {
			return err
		}
		done := make(chan error, 1)
		go func() { done <- sendText(ctx, service, messageOf(events)) }()
		select {
		case err := <-done:
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	}, nil
}

// openService refuses the options that would let a message be read as markup.
func openService(address *url.URL) (service types.Service, err error) {
	switch address.Scheme {
	case ntfy.Scheme:
		service = &ntfy.Service{}
	case telegram.Scheme:
		service = &telegram.Service{}
	case slack.Scheme:
		service = &slack.Service{}
	case discord.Scheme:
		service = &discord.Service{}
	case smtp.Scheme:
		service = &smtp.Service{}
	default:
		return nil, errors.New("has a url that does not start with ntfy://, telegram://, slack://, discord:// or " +
			"smtp://; an https:// address goes under webhook")
	}
	if service.Initialize(new(*address), nil) != nil { // its error may quote the token
		return nil, errors.New("has a url that is not of the form " + addressForms[address.Scheme])
	}
	var markup bool
	switch service := service.(type) {
	case *telegram.Service:
		markup = service.Config.ParseMode != telegram.ParseModes.None
	case *discord.Service:
		markup = service.Config.JSON
	case *smtp.Service:
		markup = service.Config.UseHTML
	}
	if markup {
		return nil, errors.New("has a url that asks for markup; remove parsemode, json or usehtml, as messages are text")
	}
	return service, nil
}

var addressForms = map[string]string{
	ntfy.Scheme:     "ntfy://HOST/TOPIC",
	telegram.Scheme: "telegram://TOKEN@telegram?chats=CHAT",
	slack.Scheme:    "slack://hook:T…-B…-TOKEN@webhook",
	discord.Scheme:  "discord://TOKEN@WEBHOOKID",
	smtp.Scheme:     "smtp://USER:PASSWORD@HOST:PORT/?from=ADDRESS&to=ADDRESS",
}

func sendText(ctx context.Context, service types.Service, text string) error {
	switch service := service.(type) {
	case *telegram.Service:
		return sendToTelegram(ctx, service.Config, text)
	case *slack.Service:
		text = slackEscaper.Replace(text)
	case *discord.Service:
		text = escapeForDiscord(text)
	}
	return service.Send(text, &types.Params{})
}

// Unescaped, an agent's note could mention everyone, or show a link under other words.
var (
	slackEscaper  = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	discordMarkup = regexp.MustCompile("[\\\\*_~`|<>#@\\[\\]]")
)

func escapeForDiscord(text string) string { return discordMarkup.ReplaceAllString(text, `\$0`) }

// telegramAPI is replaced in tests.
var telegramAPI = "https://api.telegram.org"

var telegramClient = sync.OnceValue(httpclient.Plain)

// sendToTelegram makes the request itself, because shoutrrr reports success when Telegram cannot be reached.
func sendToTelegram(ctx context.Context, config *telegram.Config, text string) error {
	for _, chat := range config.Chats {
		id, thread, _ := strings.Cut(chat, ":")
		message := telegram.SendMessagePayload{
			ID: id, Text: strings.TrimSpace(config.Title + "\n" + text),
			DisablePreview: true, DisableNotification: !config.Notification,
		}
		if number, err := strconv.Atoi(thread); err == nil {
			message.MessageThreadID = &number
		}
		address := telegramAPI + "/bot" + config.Token + "/sendMessage"
		if err := postJSON(ctx, telegramClient().R().SetBody(message), address); err != nil {
			return err
		}
	}
	return nil
}

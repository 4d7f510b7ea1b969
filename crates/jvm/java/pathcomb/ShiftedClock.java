package pathcomb;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.Year;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.Calendar;
import java.util.Date;
import java.util.GregorianCalendar;

/** A later time. Each method has the name of the one that it replaces, followed by that of its class. */
public final class ShiftedClock {
    /** In milliseconds. */
    static volatile long shift;

    private ShiftedClock() {}

    public static long currentTimeMillisSystem() {
        return System.currentTimeMillis() + shift;
    }

    public static Date newDate() {
        return new Date(currentTimeMillisSystem());
    }

    public static GregorianCalendar newGregorianCalendar() {
        return shifted(new GregorianCalendar());
    }

    public static Calendar getInstanceCalendar() {
        return shifted(Calendar.getInstance());
    }

    public static Clock systemClock(ZoneId zone) {
        return Clock.offset(Clock.system(zone), Duration.ofMillis(shift));
    }

    public static Clock systemUTCClock() {
        return systemClock(ZoneOffset.UTC);
    }

    public static Clock systemDefaultZoneClock() {
        return systemClock(ZoneId.systemDefault());
    }

    public static Instant nowInstant() {
        return Instant.now(systemDefaultZoneClock());
    }

    public static LocalDate nowLocalDate() {
        return LocalDate.now(systemDefaultZoneClock());
    }

    public static LocalDateTime nowLocalDateTime() {
        return LocalDateTime.now(systemDefaultZoneClock());
    }

    public static LocalTime nowLocalTime() {
        return LocalTime.now(systemDefaultZoneClock());
    }

    public static OffsetDateTime nowOffsetDateTime() {
        return OffsetDateTime.now(systemDefaultZoneClock());
    }

    public static ZonedDateTime nowZonedDateTime() {
        return ZonedDateTime.now(systemDefaultZoneClock());
    }

    public static Year nowYear() {
        return Year.now(systemDefaultZoneClock());
    }

    public static YearMonth nowYearMonth() {
        return YearMonth.now(systemDefaultZoneClock());
    }

    public static LocalDate nowLocalDate(ZoneId zone) {
        return LocalDate.now(systemClock(zone));
    }

    public static LocalDateTime nowLocalDateTime(ZoneId zone) {
        return LocalDateTime.now(systemClock(zone));
    }

    public static OffsetDateTime nowOffsetDateTime(ZoneId zone) {
        return OffsetDateTime.now(systemClock(zone));
    }

    public static ZonedDateTime nowZonedDateTime(ZoneId zone) {
        return ZonedDateTime.now(systemClock(zone));
    }

    private static <T extends Calendar> T shifted(T calendar) {
        calendar.setTimeInMillis(currentTimeMillisSystem());
        return calendar;
    }
}

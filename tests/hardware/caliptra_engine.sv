// A clock-level model of Caliptra's ECC engine, for checking ROMs.
//
// It follows the engine's documented rules and runs recorded from the makers' RTL, and takes
// nothing from ucurve's description of the target. Where the rules promise no result, it prints
// a line that begins with "error:" and ends the simulation.
module caliptra_engine (
    input  logic         clk,
    input  logic         reset_n,
    input  logic [3:0]   command,         // not 0 for one cycle, to start
    input  logic [5:0]   host_address,
    input  logic [575:0] host_data,
    input  logic         write_register,
    input  logic         write_key,
    // The real engine lacks these two inputs.
    input  logic         write_sum,       // sets what the adder still holds from earlier work
    input  logic         allow_restart,   // a product may start while the multiplier is at work
    output logic [383:0] read_data,
    output logic         busy
);
    localparam logic [383:0] P = {
        192'hffffffff_ffffffff_ffffffff_ffffffff_ffffffff_ffffffff,
        192'hffffffff_fffffffe_ffffffff_00000000_00000000_ffffffff
    };
    localparam logic [383:0] Q = {
        192'hffffffff_ffffffff_ffffffff_ffffffff_ffffffff_ffffffff,
        192'hc7634d81_f4372ddf_581a0db2_48b0a77a_ecec196a_ccc52973
    };

    localparam logic [3:0] KEYGEN = 1, SIGN = 2, VERIFY_SCALARS = 4, VERIFY_BASE = 5;
    localparam logic [3:0] VERIFY_KEY = 6, CHECK_KEY = 7, ECDH = 8;

    localparam int SUM_STALL = 3, PRODUCT_STALL = 29;
    localparam int MULTIPLIER_FREE = 27, PRODUCT_DUE = 29;  // cycles after the start
    localparam int LONG_AGO = PRODUCT_DUE + 1;

    typedef struct packed {
        logic store_product, store_sum, subtract, start_adder, start_multiplier, modulo_q;
        logic [5:0] a, b;
    } word_t;

    // ---- Routines and routes. L and K have a gap in the middle, so each is two routines here.

    typedef enum logic [4:0] {IDLE, A, B, L1, L2, C, D, E, F, G, H, I, J, K1, K2, M, N} routine_t;

    typedef struct packed {logic [11:0] first, last;} span_t;

    function automatic span_t span_of(routine_t which);
        case (which)
            A: return {12'd2, 12'd7};
            B: return {12'd9, 12'd18};
            L1: return {12'd20, 12'd99};
            L2: return {12'd101, 12'd184};
            C: return {12'd186, 12'd1225};
            D: return {12'd1227, 12'd1238};
            E: return {12'd1240, 12'd1267};
            F: return {12'd1269, 12'd2312};
            G: return {12'd2314, 12'd2325};
            H: return {12'd2327, 12'd2348};
            I: return {12'd2350, 12'd2359};
            J: return {12'd2361, 12'd2372};
            K1: return {12'd2374, 12'd2379};
            K2: return {12'd2381, 12'd2386};
            M: return {12'd2388, 12'd2469};
            N: return {12'd2471, 12'd2480};
            default: return {12'd0, 12'd0};
        endcase
    endfunction

    function automatic routine_t first_routine(logic [3:0] job);
        case (job)
            KEYGEN, SIGN, VERIFY_BASE: return A;
            VERIFY_SCALARS: return I;
            VERIFY_KEY: return K1;
            CHECK_KEY: return H;
            ECDH: return N;
            default: return IDLE;
        endcase
    endfunction

    function automatic routine_t routine_after(routine_t which, logic [3:0] job, int rounds);
        case (which)
            A, K2, N: return B;
            B: return L1;
            L1: return L2;
            L2:
                if (rounds < (job == VERIFY_BASE || job == VERIFY_KEY ? 384 : 576)) return L1;
                else if (job == VERIFY_BASE) return IDLE;
                else if (job == VERIFY_KEY) return M;
                else return C;
            C: return D;
            D: return job == SIGN ? E : IDLE;
            E, I: return F;
            F: return job == SIGN ? G : J;
            K1: return K2;
            M: return C;
            default: return IDLE;
        endcase
    endfunction

    // ---- The controller, which issues one word a cycle.

    logic [3:0] running;
    routine_t routine, next_routine;
    logic [11:0] address, next_address;
    word_t fetched;
    logic [575:0] key;  // rotates left as a round begins, so that bit 0 is the round's
    int rounds_begun;
    int cycles_held;
    logic follows_stall, follows_mixed;
    logic stalls, mixed, word_ends, routine_ends, fetch;

    ecc_pm_sequencer #(.ADDR_WIDTH(12), .DATA_WIDTH(18)) rom (
        .clka(clk),
        .reset_n(reset_n),
        .zeroize(1'b0),
        .ena(fetch),
        .addra(next_address),
        .douta(fetched)
    );

    always_comb begin
        span_t span, next_span;
        logic plain_product, plain_sum;

        plain_product = fetched[17:13] == 5'b00001;
        plain_sum = fetched[17:13] == 5'b00010 || fetched[17:13] == 5'b00110;
        stalls = !follows_stall && (plain_product || plain_sum);
        mixed = !follows_stall && !stalls && (fetched.start_adder || fetched.start_multiplier);
        word_ends = !stalls || cycles_held + 1 == (plain_product ? PRODUCT_STALL : SUM_STALL);
        // After a mixed word one fetch is left out, which gives the next word a second turn.
        fetch = word_ends && !follows_mixed;

        span = span_of(routine);
        routine_ends = address == span.last;
        if (routine == IDLE) next_routine = first_routine(command);
        else if (routine_ends) next_routine = routine_after(routine, running, rounds_begun);
        else next_routine = routine;
        next_span = span_of(next_routine);
        next_address = routine_ends ? next_span.first : address + 1;
    end

    always_ff @(posedge clk or negedge reset_n) begin
        if (!reset_n) begin
            routine <= IDLE;
            address <= 0;
            key <= 0;
            cycles_held <= 0;
            follows_stall <= 0;
            follows_mixed <= 0;
        end else begin
            if (routine == IDLE) begin
                running <= command;
                rounds_begun <= 0;
            end
            if (write_key) key <= host_data;

            if (word_ends) begin
                cycles_held <= 0;
                follows_stall <= stalls;
                follows_mixed <= mixed;
            end else begin
                cycles_held <= cycles_held + 1;
            end
            if (fetch) begin
                routine <= next_routine;
                address <= next_address;
                if (routine != L1 && next_routine == L1) begin
                    key <= {key[574:0], key[575]};
                    rounds_begun <= rounds_begun + 1;
                end
            end

            if (mixed && follows_mixed) begin
                $display("error: word %0d is the second mixed word in a row", address);
                $finish;
            end else if ((stalls || mixed) && routine_ends
                    && (routine == B || routine == L2 || next_routine == IDLE)) begin
                $display("error: word %0d ends B, L or a command, and stalls or is mixed", address);
                $finish;
            end
        end
    end

    // ---- The four cycles by which the controller leads. issued[n] runs n cycles from now.

    typedef struct packed {
        logic valid, in_ladder, key_bit;
        logic [11:0] address;
        word_t word;
    } issue_t;

    issue_t issued[5];

    always_ff @(posedge clk or negedge reset_n) begin
        if (!reset_n) begin
            for (int n = 0; n < 5; n++) issued[n] <= 0;
        end else begin
            for (int n = 0; n < 4; n++) issued[n] <= issued[n + 1];
            issued[4] <= {routine != IDLE, routine inside {L1, L2}, key[0], address, fetched};
        end
    end

    function automatic logic [5:0] swapped(logic [5:0] register);
        if (register >= 8 && register <= 11) return register + 4;
        if (register >= 12 && register <= 15) return register - 4;
        return register;
    endfunction

    word_t word;
    logic last_four;
    logic [5:0] a, b;

    always_comb begin
        word = issued[0].word;
        busy = issued[0].valid;
        last_four = !issued[4].valid;
        a = word.a;
        b = word.b;
        // Swapping is switched on and off three cycles early, and its bit changes two early.
        if (issued[3].in_ladder && issued[2].key_bit) begin
            a = swapped(a);
            b = swapped(b);
        end
        if (last_four) b = host_address;
    end

    // ---- Arithmetic

    function automatic logic [383:0] sum_of(logic [383:0] x, y, n, logic subtract);
        logic [384:0] whole;
        if (subtract) return x < y ? x - y + n : x - y;
        whole = {1'b0, x} + {1'b0, y};
        if (whole[384] != (whole[383:0] >= n)) return whole[383:0] - n;
        return whole[383:0];
    endfunction

    // x * y / 2^432 modulo n, by Montgomery's reduction with nine digits of 48 bits.
    function automatic logic [383:0] product_of(logic [383:0] x, y, n);
        logic [447:0] total, digits;
        logic [47:0] inverse, multiple;
        inverse = 1;
        // Each of Newton's steps doubles the bits in which this is 1 / n.
        for (int step = 0; step < 6; step++) inverse = inverse * (2 - n[47:0] * inverse);
        total = 0;
        digits = 448'(x);
        for (int step = 0; step < 9; step++) begin
            total = total + 448'(digits[47:0]) * 448'(y);
            multiple = -(total[47:0] * inverse);
            total = (total + 448'(multiple) * 448'(n)) >> 48;
            digits = digits >> 48;
        end
        if (total >= 448'(n)) total = total - 448'(n);
        return total[383:0];
    endfunction

    // ---- The registers, the adder and the multiplier

    logic [383:0] registers[64];
    word_t previous;

    logic [383:0] adder_a, adder_b, sum;
    logic adder_started, subtracting;

    // A product may start just before the one ahead of it is due, so two are kept.
    logic [383:0] multiplier_a, multiplier_b, product, older_product;
    int age, older_age;  // cycles since the start

    assign read_data = registers[host_address];

    always_ff @(posedge clk or negedge reset_n) begin
        if (!reset_n) begin
            for (int n = 0; n < 64; n++) registers[n] <= 0;
            previous <= 0;
            sum <= 0;
            adder_started <= 0;
            age <= LONG_AGO;
            older_age <= LONG_AGO;
        end else begin
            previous <= word;
            if (write_register) registers[host_address] <= host_data[383:0];
            if (write_sum) sum <= host_data[383:0];

            // Both units learn their modulus a cycle after their operands, and compute then. For
            // the multiplier, no recorded run shows that later changes of the bit are ignored.
            if (adder_started) sum <= sum_of(adder_a, adder_b, word.modulo_q ? Q : P, subtracting);
            if (age == 1) product <= product_of(multiplier_a, multiplier_b, word.modulo_q ? Q : P);

            adder_started <= 0;
            if (word.start_adder && !previous.start_adder) begin
                adder_started <= 1;
                adder_a <= registers[a];
                adder_b <= registers[b];
                subtracting <= word.subtract;
            end

            if (age < LONG_AGO) age <= age + 1;
            if (older_age < LONG_AGO) older_age <= older_age + 1;
            if (word.start_multiplier && !previous.start_multiplier) begin
                multiplier_a <= registers[a];
                multiplier_b <= registers[b];
                age <= 1;
                if (age >= MULTIPLIER_FREE) begin
                    older_product <= product;
                    older_age <= age + 1;
                end else if (!allow_restart) begin
                    $display("error: word %0d starts a product too soon", issued[0].address);
                    $finish;
                end
            end

            // The product's store comes second, since it prevails.
            if (word.store_sum) registers[a] <= sum;
            if (word.store_product && !last_four) begin
                if (age == PRODUCT_DUE) begin
                    registers[b] <= product;
                end else if (older_age == PRODUCT_DUE) begin
                    registers[b] <= older_product;
                end else begin
                    $display("error: word %0d stores a product out of time", issued[0].address);
                    $finish;
                end
            end
        end
    end
endmodule

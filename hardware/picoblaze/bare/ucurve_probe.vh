// The bench's view of a controller alone, and what is on its ports.
//
//   feed 0..FF value    one more byte for that input port; its last byte stays
//   feed 100 cycle      the interrupt line is high from then until it is acknowledged
//
//   wrote cycle port value, wrotek cycle port value    an OUTPUT or an OUTPUTK, traced or not
//   step cycle address registers zero carry            the active bank afterwards, sF on top

localparam [63:0] INTERRUPT_PORT = 64'h100;
localparam        MAX_FEEDS = 1 << 16, NONE = -1;

wire [7:0] port_id, out_port;
wire       write_strobe, k_write_strobe, read_strobe, interrupt_ack;
reg  [7:0] in_port = 8'd0;
reg        interrupt = 1'b0, is_scheduled = 1'b0;

ucurve_core core (
    .clk(clk), .reset(reset), .start(start), .busy(busy), .host_address(host_address),
    .host_write(host_write), .host_in(host_in), .host_out(host_out),
    .port_id(port_id), .out_port(out_port), .in_port(in_port),
    .write_strobe(write_strobe), .k_write_strobe(k_write_strobe), .read_strobe(read_strobe),
    .interrupt_request(interrupt), .interrupt_ack(interrupt_ack),
    .may_stop(!is_scheduled || !core.controller.interrupts_enabled)
);

// What was fed. The bytes of each port are a linked list.
reg [7:0]  fed_byte [0:MAX_FEEDS-1];
integer    fed_after [0:MAX_FEEDS-1];
integer    next_fed [0:255], last_fed [0:255];
reg [63:0] request_cycle [0:MAX_FEEDS-1];
integer    bytes, requests;
reg [63:0] answered_before;  // one acknowledgement answers all the requests up to its cycle

task drop_feeds;
    integer port;
    begin
        for (port = 0; port < 256; port = port + 1) next_fed[port] = NONE;
        bytes = 0;
        requests = 0;
        answered_before = 64'd0;
    end
endtask

task feed(input [63:0] port, input [63:0] value);
    if (bytes + requests == MAX_FEEDS) begin
        $display("a run takes at most %0d feeds", MAX_FEEDS);
        $finish;
    end else if (port == INTERRUPT_PORT) begin
        request_cycle[requests] = value;
        requests = requests + 1;
    end else if (port < INTERRUPT_PORT) begin
        fed_byte[bytes] = value[7:0];
        fed_after[bytes] = NONE;
        if (next_fed[port[7:0]] == NONE) next_fed[port[7:0]] = bytes;
        else fed_after[last_fed[port[7:0]]] = bytes;
        last_fed[port[7:0]] = bytes;
        bytes = bytes + 1;
    end
endtask

task serve_input;
    integer index;
    begin
        index = next_fed[port_id];
        in_port <= index == NONE ? 8'd0 : fed_byte[index];
        if (index != NONE && fed_after[index] != NONE) next_fed[port_id] = fed_after[index];
    end
endtask

task drive_interrupt;
    integer index;
    begin
        {interrupt, is_scheduled} <= 2'b00;
        for (index = 0; index < requests; index = index + 1)
            if (request_cycle[index] >= answered_before) begin
                is_scheduled <= 1'b1;
                if (request_cycle[index] <= cycle) interrupt <= 1'b1;
            end
        if (interrupt_ack) answered_before = cycle + 64'd1;
    end
endtask

initial drop_feeds;

reg was_busy = 1'b0;

always @(negedge clk) begin
    if (busy) drive_interrupt;
    if (read_strobe) serve_input;
    if (was_busy && !busy) drop_feeds;
    was_busy <= busy;
end

reg [63:0]  began;
reg [127:0] active_bank;
reg [$clog2(`UCURVE_PROGRAM_DEPTH)-1:0] began_at;
reg         has_completed = 1'b0;
integer     number;

always @(posedge clk) begin
    if (tracing && has_completed) begin
        for (number = 0; number < 16; number = number + 1)
            active_bank[8 * number +: 8] =
                core.controller.registers[16 * core.controller.bank + number];
        $display("step %0h %0h %0h %0h %0h", began, began_at, active_bank,
                 core.controller.zero, core.controller.carry);
    end
    if (write_strobe) $display("wrote %0h %0h %0h", cycle, port_id, out_port);
    if (k_write_strobe) $display("wrotek %0h %0h %0h", cycle, port_id[3:0], out_port);
    if (core.controller.first_clock) {began, began_at} <= {cycle, core.fetch_address};
    has_completed <= core.controller.completes;
end

// For the waves: the address of the instruction at work.
wire [$clog2(`UCURVE_PROGRAM_DEPTH)-1:0] pc
    = core.controller.first_clock ? core.fetch_address : began_at;
